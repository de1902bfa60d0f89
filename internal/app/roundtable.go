package app

import (
	"context"

	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/work/roundtable"
)

// Roundtable puts a question to several models. The subject's Dir and Task come from the origin.
//
// Anyone may hold one, since it stores nothing and creates no hub. If too few seats answer, there
// is a report as well as an error.
func Roundtable(ctx context.Context, hubFlag string, origin caller.Origin, options roundtable.Options) (roundtable.Report, error) {
	settings, subject, err := prepareReview(ctx, hubFlag, origin, options.Subject)
	if err != nil {
		return roundtable.Report{}, err
	}
	options.Subject = subject
	return roundtable.Run(ctx, settings, options)
}
