package land

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/review"
	"github.com/parley/parley/internal/work/spar"
)

// review gives a result for work that the reviewer objects to, or cannot be shown.
func (l *landing) review(ctx context.Context, it *item) (Result, error) {
	reviewer := l.options.Review
	if reviewer == "" || it.isReviewed {
		return Result{}, nil
	}
	if l.settings.spar.IsExclusive && !slices.Contains(l.settings.spar.Partners, reviewer) {
		return Result{}, fault.New(fault.Refused, "spar.partners on %s does not allow %s to read this repository", l.Branch, reviewer)
	}
	l.options.Notify("asking %s to review %s", reviewer, it.Branch)
	const rounds = 1
	session, err := spar.Open(ctx, l.service.Config, spar.Options{
		Subject: review.Subject{
			Topic:   text.Line("Should this land on "+l.Branch+"?", maxSubject),
			Context: strings.ToValidUTF8(strings.Join(squashParagraphs(it.Title, it), "\n\n"), "?"),
			Dir:     l.Repo.Root,
			Trees:   &review.Trees{From: l.settings.Tip, To: it.work.tree},
		},
		Host:    it.Worker.Harness,
		Partner: reviewer,
	}, rounds)
	if err != nil {
		return Result{}, err
	}
	defer session.Close()
	report, err := session.Gate(ctx)
	if unseen, ok := errors.AsType[spar.UnseenError](err); ok {
		return Result{Status: Failed, Reason: "it cannot be reviewed: " + unseen.What}, nil
	}
	if len(report.Objections) > 0 {
		return Result{Status: Failed, Reason: reviewer + " objects:\n" + spar.Describe(report.Objections)}, nil
	}
	if err != nil {
		return Result{}, fmt.Errorf("%s has not been reviewed: %w", it.Branch, err)
	}
	it.isReviewed = true
	return Result{}, nil
}

// RequireOtherReviewer refuses to have a harness review its own work.
func (t *Target) RequireOtherReviewer(workersHarness, work string) error {
	if t.options.Review == "" || t.options.Review != workersHarness {
		return nil
	}
	return fault.New(fault.Refused, "%s would review its own work on %s, and share its own blind spots", workersHarness, work).
		WithHint("give --review another vendor's harness")
}
