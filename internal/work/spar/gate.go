package spar

import (
	"context"
	"errors"
	"slices"
)

// Gate asks the partner once. It fails unless the answer is well-formed, and has no objection
// with a citation that checks out.
func (s *Spar) Gate(ctx context.Context) (Report, error) {
	if err := s.describe(ctx); err != nil {
		return Report{}, err
	}
	if s.review.diffIsPartial {
		return Report{}, errors.New("the diff is too large for a partner to see whole; commit it in parts")
	}
	report, err := s.Begin(ctx)
	if err != nil {
		return report, err
	}
	if slices.ContainsFunc(report.Objections, Objection.failsGate) {
		return report, errors.New(Describe(report.Objections))
	}
	return report, nil
}

func (o Objection) failsGate() bool {
	return o.Prose || slices.ContainsFunc(o.Citations, Citation.ChecksOut)
}
