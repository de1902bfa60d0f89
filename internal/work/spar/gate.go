package spar

import (
	"cmp"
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
	if s.review.diffIsPartial {
		return Report{}, UnseenError{What: "the diff is too large for a partner to see whole", advice: "commit it in parts"}
	}
	if unseen := s.review.unseenChanges(); len(unseen) > 0 {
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

// unseenChanges lists the changed files that are missing from the diff or from the copy. A link
// that leads out is not among them, since the diff shows all that there is of it.
func (r *review) unseenChanges() []masked.Omission {
	reasons := map[string]masked.Reason{}
	for _, omission := range r.omitted {
		if omission.Reason != masked.LinkOut {
			reasons[omission.Path] = omission.Reason
		}
	}
	var unseen []masked.Omission
	for _, path := range r.changed {
		if reasons[path] != "" || r.shown[path] == "" {
			unseen = append(unseen, masked.Omission{Path: path, Reason: cmp.Or(reasons[path], "not in the diff")})
		}
	}
	return unseen
}
