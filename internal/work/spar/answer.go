package spar

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/parley/parley/internal/team/verdict"
	"github.com/parley/parley/internal/text"
)

// Limits on what is kept of an answer. The last is in characters.
const (
	maxObjections = 10
	maxCitations  = 10
	maxClaim      = 2000
)

// Objection is one thing that the partner holds against the work.
type Objection struct {
	Claim     string     `json:"claim"`
	Citations []Citation `json:"citations"`
	// Prose is set when the partner did not answer in the form that it was asked for.
	Prose bool `json:"prose,omitempty"`
}

// citations are a model's own, which say nothing of their checks.
type citations []struct {
	Path, Quote string
	Lines       any // Models write a number too.
}

func (given citations) unchecked() []Citation {
	all := []Citation{}
	for _, c := range given[:min(len(given), maxCitations)] {
		lines := ""
		if c.Lines != nil {
			lines = text.Line(fmt.Sprint(c.Lines), 40)
		}
		all = append(all, Citation{Path: text.Cut(c.Path, 1000), Lines: lines, Quote: text.Cut(c.Quote, maxQuote)})
	}
	return all
}

// decodeFrom decodes the JSON object that begins with a key, wherever it is in an
// answer. It reports false if there is none.
func decodeFrom(answer, key string, into any) (bool, error) {
	at := strings.Index(answer, `"`+key+`"`)
	start := strings.LastIndexByte(answer[:max(at, 0)], '{')
	if strings.HasPrefix(answer, "{") {
		start = 0
	}
	if start < 0 {
		return false, nil
	}
	return true, json.NewDecoder(strings.NewReader(answer[start:])).Decode(into)
}

// parseAnswer gives the partner's objections. There are none only if its whole
// answer is the empty list.
func parseAnswer(answer string) ([]Objection, error) {
	answer = verdict.Unfence(answer)
	if strings.Join(strings.Fields(answer), "") == `{"objections":[]}` {
		return []Objection{}, nil
	}
	var parsed struct {
		Objections []struct {
			Claim     string
			Citations citations
		}
	}
	_, err := decodeFrom(answer, "objections", &parsed)
	// JSON of another shape, and prose with a brace in it, are still answers.
	if _, misshapen := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !misshapen && regexp.MustCompile(`^\{\s*"|\{\s*"objections"`).MatchString(answer) {
		return nil, fmt.Errorf("answered with broken JSON (%w)", err)
	} else if err != nil {
		parsed.Objections = nil
	}
	if answer == "" {
		return nil, errors.New("gave an empty answer")
	}
	if len(parsed.Objections) == 0 {
		return []Objection{{Claim: text.Cut(answer, maxClaim), Citations: []Citation{}, Prose: true}}, nil
	}
	if len(parsed.Objections) > maxObjections { // The last stands for the rest, so that none is lost unsaid.
		rest := len(parsed.Objections) - maxObjections
		parsed.Objections = parsed.Objections[:maxObjections+1]
		parsed.Objections[maxObjections].Claim, parsed.Objections[maxObjections].Citations = text.Count(rest, "more objection")+", past the limit", nil
	}
	var objections []Objection
	for i, o := range parsed.Objections {
		objections = append(objections, Objection{Claim: text.Cut(o.Claim, maxClaim), Citations: o.Citations.unchecked(), Prose: i == maxObjections})
	}
	return objections, nil
}
