package spar

import (
	"fmt"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/review"
)

// Next is what the host is to do with a report.
type Next string

// The values of Next.
const (
	NextContinue Next = "continue"
	NextAskUser  Next = "ask-user"
	NextDone     Next = "done"
)

// NextStep is what is to become of the work once a spar has ended.
type NextStep string

// The values of NextStep.
const (
	StepContinue NextStep = "continue"
	StepEscalate NextStep = "escalate"
	StepPause    NextStep = "pause"
)

// The levels of the autonomy setting at and below which a person is asked.
const (
	supervisedAutonomy = 1 // about each verdict
	balancedAutonomy   = 2 // about the outcome
)

// Entry is a round that has its verdict.
type Entry struct {
	Round  int `json:"round"`
	Rounds int `json:"rounds"`
	Ruling
}

func (e Entry) String() string {
	parts := []string{fmt.Sprintf("[spar round %d/%d]", e.Round, e.Rounds)}
	if e.Verdict == Agreed {
		parts = append(parts, e.Reason)
	} else {
		parts = append(parts, fmt.Sprintf("verdict: %s — %s", e.Verdict, text.Line(e.Reason, 800)))
	}
	for _, citation := range e.Evidence {
		parts = append(parts, citation.String())
	}
	return strings.Join(parts, " ")
}

// Report is where a spar stands after a call.
type Report struct {
	Topic      string      `json:"topic"`
	Host       string      `json:"host"`
	Partner    string      `json:"partner"`
	Round      int         `json:"round"`
	Rounds     int         `json:"rounds"`
	Entries    []Entry     `json:"verdicts"`
	Objections []Objection `json:"objections"`
	Omitted    []string    `json:"omitted"`
	Ticket     string      `json:"ticket,omitempty"`
	Next       Next        `json:"next"`
	// NextCommand is a shell command that answers the round, or takes a disagreement to a roundtable.
	NextCommand string `json:"next_command,omitempty"`

	Outcome Outcome `json:"outcome,omitempty"`
	// Position is what was agreed, or what is still disputed.
	Position string   `json:"position,omitempty"`
	NextStep NextStep `json:"next_step,omitempty"`

	// PersonChoseStep is set if a person was asked for NextStep.
	PersonChoseStep bool `json:"-"`
	// ReadsContext is set if NextCommand takes the context from standard input, as it is too long to repeat.
	ReadsContext bool `json:"-"`
}

// IsEmpty reports whether there is nothing to show. The report that comes with an error is
// empty, unless the error is that the partner was unreachable.
func (r Report) IsEmpty() bool { return r.Round == 0 }

// Ended reports whether the spar is over.
func (r Report) Ended() bool { return r.Outcome != "" }

// IsConceded reports whether the spar ended with the host's accepting an objection.
func (r Report) IsConceded() bool { return r.Ended() && r.Entries[len(r.Entries)-1].Verdict == Cede }

func (s *Spar) personConfirmsVerdicts() bool {
	return s.Step || s.settings.Autonomy <= supervisedAutonomy
}

func (s *Spar) personConfirmsOutcome() bool { return s.Step || s.settings.Autonomy <= balancedAutonomy }

// currentReport says where the spar stands. If the partner was unreachable, it returns an error
// as well as the report.
func (s *Spar) currentReport() (Report, error) {
	report := s.report
	report.Round = s.Round
	report.Rounds = s.Rounds
	report.Omitted = s.review.Omissions()
	report.ReadsContext = s.contextIsTooLongToRepeat()
	if report.Ended() {
		return s.finalReport(report)
	}
	report.Ticket = s.ticket()
	report.NextCommand = s.verdictCommand(report.Ticket)
	report.Next = NextContinue
	if s.personConfirmsVerdicts() {
		report.Next = NextAskUser
	}
	return report, nil
}

// finalReport adds the position and the next step to the report of a spar that has ended.
func (s *Spar) finalReport(report Report) (Report, error) {
	report.Next = NextDone
	if s.personConfirmsOutcome() {
		report.Next = NextAskUser
	}
	last := report.Entries[len(report.Entries)-1]
	disputed := strings.Join(s.Claims, " / ")
	switch report.Outcome {
	case Converged:
		report.Position = "the work stands: " + last.Reason
		if last.Verdict == Cede {
			report.Position = "the objection stands: " + last.Reason
		}
		report.NextStep = StepContinue
	case HeldDisagreement:
		report.Position = "still disputed: " + disputed
		report.NextStep = StepEscalate
		report.NextCommand = s.roundtableCommand()
	case RoundCap:
		report.Position = "nothing was settled; still open: " + disputed
		report.NextStep = StepEscalate
		report.NextCommand = s.roundtableCommand()
	case PartnerUnreachable:
		report.Position = "nothing was agreed"
		report.NextStep = StepPause
		return report, fault.New(fault.Unconfirmed, "the partner is unreachable: %s", last.Reason).
			WithHint("%s", review.ReachHint(s.Partner))
	}
	return report, nil
}

// Describe writes objections for a person or a model to read.
func Describe(objections []Objection) string {
	var b strings.Builder
	for i, objection := range objections {
		fmt.Fprintf(&b, "Objection %d:\n%s\n", i+1, text.Quote(objection.Claim))
		if objection.Prose {
			b.WriteString("  (not in the form that was asked for, so with no citation)\n")
		} else {
			review.WriteCitations(&b, "  ", objection.Citations)
		}
	}
	return b.String()
}
