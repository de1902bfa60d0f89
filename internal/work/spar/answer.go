package spar

import (
	"errors"
	"fmt"

	"github.com/parley/parley/internal/team/verdict"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/review"
)

// maxObjections is how many objections of an answer are kept.
const maxObjections = 10

// looksLikeJSON matches an answer that was meant to be JSON, unlike prose with a brace in it.
var looksLikeJSON = text.Pattern(`^\{\s*"|\{\s*"objections"`)

// Objection is one thing that the partner holds against the work.
type Objection struct {
	Claim     string            `json:"claim"`
	Citations []review.Citation `json:"citations"`
	// Prose is set when the partner did not answer in the form that it was asked for.
	Prose bool `json:"prose,omitempty"`
}

// rawObjection is an objection as a model writes it.
type rawObjection struct {
	Claim     string
	Citations review.RawCitations
}

// parseAnswer gives the partner's objections. There are none only if the whole answer is the
// empty list. Prose, or JSON of another shape, counts as one objection.
func parseAnswer(answer string) ([]Objection, error) {
	answer = verdict.Unfence(answer)
	if answer == "" {
		return nil, errors.New("gave an empty answer")
	}
	if review.WithoutSpaces(answer) == `{"objections":[]}` {
		return []Objection{}, nil
	}
	var parsed struct{ Objections []rawObjection }
	err := verdict.DecodeObject(answer, &parsed, "objections")
	if verdict.IsSyntaxError(err) && looksLikeJSON().MatchString(answer) {
		return nil, fmt.Errorf("answered with broken JSON (%w)", err)
	}
	if err == nil && len(parsed.Objections) > 0 {
		return limitObjections(parsed.Objections), nil
	}
	return []Objection{proseObjection(text.Cut(answer, review.MaxClaim))}, nil
}

// limitObjections keeps the first objections. One more stands for all the rest, so that none
// is dropped silently.
func limitObjections(all []rawObjection) []Objection {
	var objections []Objection
	for _, raw := range all[:min(len(all), maxObjections)] {
		claim := text.Cut(raw.Claim, review.MaxClaim)
		objections = append(objections, Objection{Claim: claim, Citations: review.UncheckedCitations(raw.Citations)})
	}
	if dropped := len(all) - maxObjections; dropped > 0 {
		objections = append(objections, proseObjection(text.Count(dropped, "more objection")+", past the limit"))
	}
	return objections
}

func proseObjection(claim string) Objection {
	return Objection{Claim: claim, Citations: []review.Citation{}, Prose: true}
}
