package spar

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/parley/parley/internal/team/verdict"
	"github.com/parley/parley/internal/text"
)

// Limits on what is kept of an answer.
const (
	maxObjections = 10
	maxCitations  = 10
	maxClaim      = 2000 // characters
)

// looksLikeJSON matches an answer that was meant to be JSON, unlike prose with a brace in it.
var looksLikeJSON = text.Pattern(`^\{\s*"|\{\s*"objections"`)

var errNoJSON = errors.New("it holds no JSON object")

// Objection is one thing that the partner holds against the work.
type Objection struct {
	Claim     string     `json:"claim"`
	Citations []Citation `json:"citations"`
	// Prose is set when the partner did not answer in the form that it was asked for.
	Prose bool `json:"prose,omitempty"`
}

// rawObjection is an objection as a model writes it.
type rawObjection struct {
	Claim     string
	Citations []rawCitation
}

// rawCitation is a citation as a model writes it. It has no field for a check, so a model
// cannot mark its own citation as matching.
type rawCitation struct {
	Path  string
	Quote string
	Lines any // a string or a number
}

// uncheckedCitations cuts a model's citations down to the limits.
func uncheckedCitations(all []rawCitation) []Citation {
	citations := []Citation{}
	for _, raw := range all[:min(len(all), maxCitations)] {
		citation := Citation{Path: text.Cut(raw.Path, 1000), Quote: text.Cut(raw.Quote, maxQuote)}
		if raw.Lines != nil {
			citation.Lines = text.Line(fmt.Sprint(raw.Lines), 40)
		}
		citations = append(citations, citation)
	}
	return citations
}

// decodeObject decodes the JSON object that an answer begins with, or else the one that opens
// just before a key. It returns errNoJSON if there is neither.
func decodeObject(answer, key string, into any) error {
	start := 0
	if !strings.HasPrefix(answer, "{") {
		beforeKey, _, found := strings.Cut(answer, `"`+key+`"`)
		start = strings.LastIndexByte(beforeKey, '{')
		if !found || start < 0 {
			return errNoJSON
		}
	}
	return json.NewDecoder(strings.NewReader(answer[start:])).Decode(into)
}

// parseAnswer gives the partner's objections. There are none only if the whole answer is the
// empty list. Prose, or JSON of another shape, counts as one objection.
func parseAnswer(answer string) ([]Objection, error) {
	answer = verdict.Unfence(answer)
	if answer == "" {
		return nil, errors.New("gave an empty answer")
	}
	if withoutSpaces(answer) == `{"objections":[]}` {
		return []Objection{}, nil
	}
	var parsed struct{ Objections []rawObjection }
	err := decodeObject(answer, "objections", &parsed)
	if isSyntaxError(err) && looksLikeJSON().MatchString(answer) {
		return nil, fmt.Errorf("answered with broken JSON (%w)", err)
	}
	if err == nil && len(parsed.Objections) > 0 {
		return limitObjections(parsed.Objections), nil
	}
	return []Objection{proseObjection(text.Cut(answer, maxClaim))}, nil
}

// isSyntaxError reports whether decodeObject found an object that is not valid JSON.
func isSyntaxError(err error) bool {
	_, wrongShape := errors.AsType[*json.UnmarshalTypeError](err)
	return err != nil && !wrongShape && !errors.Is(err, errNoJSON)
}

// limitObjections keeps the first objections. One more stands for all the rest, so that none
// is dropped silently.
func limitObjections(all []rawObjection) []Objection {
	var objections []Objection
	for _, raw := range all[:min(len(all), maxObjections)] {
		objections = append(objections, Objection{Claim: text.Cut(raw.Claim, maxClaim), Citations: uncheckedCitations(raw.Citations)})
	}
	if dropped := len(all) - maxObjections; dropped > 0 {
		objections = append(objections, proseObjection(text.Count(dropped, "more objection")+", past the limit"))
	}
	return objections
}

func proseObjection(claim string) Objection {
	return Objection{Claim: claim, Citations: []Citation{}, Prose: true}
}
