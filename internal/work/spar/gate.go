package spar

import (
	"context"
	"errors"
	"strings"

	"github.com/parley/parley/internal/work/masked"
)

// maxUnseen is how many files a refusal names.
const maxUnseen = 10

// UnseenError is Gate's refusal of a change that a partner cannot see whole.
type UnseenError struct {
	What   string
	advice string
}

func (e UnseenError) Error() string { return e.What + "; " + e.advice }

// Gate asks the partner once. It fails unless the partner can see every changed file, and gives
// a well-formed answer with no objection at all.
func (s *Spar) Gate(ctx context.Context) (Report, error) {
	if err := s.describe(ctx); err != nil {
		return Report{}, err
	}
	if s.review.DiffIsPartial() {
		return Report{}, UnseenError{What: "the diff is too large for a partner to see whole", advice: "commit it in parts"}
	}
	if unseen := s.review.UnseenChanges(); len(unseen) > 0 {
		what := "a partner cannot be shown " + strings.Join(masked.Describe(unseen, maxUnseen), ", ")
		return Report{}, UnseenError{What: what, advice: "commit that apart, without this condition"}
	}
	report, err := s.Begin(ctx)
	if err != nil {
		return report, err
	}
	if len(report.Objections) > 0 {
		return report, errors.New(Describe(report.Objections))
	}
	return report, nil
}
