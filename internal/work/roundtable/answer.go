package roundtable

import (
	"errors"
	"fmt"
	"strings"

	"github.com/parley/parley/internal/team/verdict"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/review"
)

const (
	// maxFindings is how many of a seat's findings are kept.
	maxFindings = 10
	// maxItems is the most findings or votes in an answer that is not a flood.
	maxItems = 200
)

var errNotAsAsked = errors.New("it answered in prose, or in another form than was asked for")

// opinion is a seat's answer in round 1. Its citations are not checked yet.
type opinion struct {
	position string
	findings []*Finding
	// dropped counts the findings past the limit.
	dropped int
}

func parseOpinion(answer string) (opinion, error) {
	var raw struct {
		Position string
		Findings []struct {
			Claim     string
			Citations review.RawCitations
		}
	}
	if err := decode(answer, &raw, "position", "findings"); err != nil {
		return opinion{}, err
	}
	if review.IsBlank(raw.Position) || raw.Findings == nil {
		return opinion{}, errNotAsAsked
	}
	if len(raw.Findings) > maxItems {
		return opinion{}, fmt.Errorf("it flooded the table with %d findings", len(raw.Findings))
	}
	kept := raw.Findings[:min(len(raw.Findings), maxFindings)]
	parsed := opinion{position: keptWords(raw.Position), dropped: len(raw.Findings) - len(kept)}
	for _, finding := range kept {
		if review.IsBlank(finding.Claim) {
			return opinion{}, errNotAsAsked
		}
		citations := review.UncheckedCitations(finding.Citations)
		for i := range citations {
			citations[i].Path = keptWords(citations[i].Path)
		}
		parsed.findings = append(parsed.findings, &Finding{Claim: keptWords(finding.Claim), Citations: citations})
	}
	return parsed, nil
}

// parseVotes reads a seat's answer in round 2. countVotes says which of the votes stand.
func parseVotes(answer string) ([]Vote, error) {
	var raw struct {
		Votes []struct {
			Finding   any // a string or a number
			Vote      string
			Reason    string
			Citations review.RawCitations
		}
	}
	if err := decode(answer, &raw, "votes"); err != nil {
		return nil, err
	}
	if raw.Votes == nil {
		return nil, errNotAsAsked
	}
	if len(raw.Votes) > maxItems {
		return nil, fmt.Errorf("it flooded the table with %d votes", len(raw.Votes))
	}
	var votes []Vote
	for _, vote := range raw.Votes {
		votes = append(votes, Vote{
			finding:   parseID(fmt.Sprint(vote.Finding)),
			Side:      parseSide(vote.Vote),
			Reason:    keptWords(vote.Reason),
			Citations: review.UncheckedCitations(vote.Citations),
		})
	}
	return votes, nil
}

// keptWords cuts a seat's text to the limit. Unicode's tags are a copy of ASCII that a model can read and a
// terminal does not show, so they become the letters that they stand for.
func keptWords(written string) string {
	const tagOffset = 0xE0000
	return strings.Map(func(r rune) rune {
		if r >= tagOffset+' ' && r <= tagOffset+'~' {
			return r - tagOffset
		}
		return r
	}, text.Cut(written, review.MaxClaim))
}

// findingID matches the ways in which a model writes an id: f3, 3, #3 or Finding F3.
var findingID = text.Pattern(`(?i)^(?:finding)? ?#?f?(\d+)$`)

func parseID(written string) string {
	written = text.Line(written, 20)
	if match := findingID().FindStringSubmatch(written); match != nil {
		return idPrefix + match[1]
	}
	return written
}

func parseSide(written string) Side {
	word := strings.ToLower(text.Line(written, 20))
	switch word {
	case "agreed", "agrees":
		return Agree
	case "disputed", "disputes", "disagree", "disagreed", "disagrees":
		return Dispute
	}
	return Side(word)
}

func decode(answer string, into any, keys ...string) error {
	err := verdict.DecodeObject(verdict.Unfence(answer), into, keys...)
	if verdict.IsSyntaxError(err) {
		return fmt.Errorf("it answered with broken JSON (%w)", err)
	}
	if errors.Is(err, verdict.ErrSeveralValues) {
		return errors.New("it gave several answers that differ")
	}
	if err != nil {
		return errNotAsAsked
	}
	return nil
}
