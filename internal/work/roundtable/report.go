package roundtable

import (
	"fmt"
	"strings"

	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/review"
)

// Report is the result of a roundtable.
type Report struct {
	Question string `json:"question"`
	// Rounds and Calls are those that took place.
	Rounds   int        `json:"rounds"`
	Calls    int        `json:"calls"`
	Seats    []*Seat    `json:"seats"`
	Findings []*Finding `json:"findings"`
	Omitted  []string   `json:"omitted"`
}

// IsEmpty reports whether there is nothing to show, as when no seat was called.
func (r Report) IsEmpty() bool { return r.Calls == 0 }

func (t *table) report() Report {
	return Report{Question: t.Topic, Rounds: t.roundsHeld, Calls: t.calls, Seats: t.seats, Findings: t.findings, Omitted: t.review.Omissions()}
}

// Describe writes a seat's part for a person or a model to read.
func (s *Seat) Describe() string {
	var b strings.Builder
	if s.Position == "" {
		fmt.Fprintf(&b, "%s counts for nothing (%s): %s\n", s.Name, s.Status, s.Reason)
	} else {
		fmt.Fprintf(&b, "Position of %s:\n%s\n", s.Name, text.Quote(s.Position))
	}
	if len(s.SetAside) > 0 {
		fmt.Fprintf(&b, "  What it said in round 1 is set aside:\n  %s\n", quoteIndented(strings.Join(s.SetAside, "\n")))
	}
	for _, what := range s.Ignored {
		fmt.Fprintf(&b, "  Ignored: %s\n", what)
	}
	return b.String()
}

// Describe writes a finding with its evidence and every vote, whether or not that counts.
func (f *Finding) Describe() string {
	var b strings.Builder
	fmt.Fprintf(&b, "Finding %s, from %s: %s\n%s\n", f.ID, f.Seat, f.Standing(), text.Quote(f.Claim))
	review.WriteCitations(&b, "  ", f.Citations)
	if f.Shortened {
		b.WriteString("  (the other seats were shown only its beginning)\n")
	}
	for _, vote := range f.Votes {
		weight := ""
		if !vote.Counted {
			weight = " (not counted, as no citation checks out)"
		}
		fmt.Fprintf(&b, "  %s %ss%s:\n  %s\n", vote.Seat, vote.Side, weight, quoteIndented(vote.Reason))
		review.WriteCitations(&b, "    ", vote.Citations)
	}
	return b.String()
}

func quoteIndented(s string) string { return strings.ReplaceAll(text.Quote(s), "\n", "\n  ") }

// SupportedUnchallenged is the standing of a supported finding on which no vote counts.
const SupportedUnchallenged = "supported but unchallenged"

// Standing is the status in words that never suggest a challenge that did not take place.
func (f *Finding) Standing() string {
	if f.Status == Supported && !f.Challenged {
		return SupportedUnchallenged
	}
	return string(f.Status)
}
