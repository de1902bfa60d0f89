package git

import (
	"context"

	"github.com/parley/parley/internal/fault"
)

// CommitUnreviewed is CommitAll for the work of a confined program, which nobody has read yet. It runs
// no hook, monitor or filter, as even the user's own may run a file from the worktree. Git LFS and
// git-crypt still apply. If a change needs another filter, it commits nothing.
func (w Worktree) CommitUnreviewed(ctx context.Context, message string, withholds func(path string) bool) (Committed, error) {
	return w.commitAll(ctx, message, withholds, distrust)
}

// distrust is r without the programs that its config names. It refuses a change that needs one of them.
func distrust(ctx context.Context, r Repo) (Repo, error) {
	inert, err := r.withoutPrograms(ctx)
	if err != nil {
		return Repo{}, err
	}
	changed, err := inert.List(ctx, "ls-files", "-z", "--modified", "--others", "--exclude-standard")
	if err != nil {
		return Repo{}, err
	}
	filters, err := inert.filtersOf(ctx, changed)
	if err != nil {
		return Repo{}, err
	}
	isChecked := map[string]bool{}
	for _, path := range changed {
		filter := filters[path]
		if !isChecked[filter] && r.hasFilter(ctx, filter) && !inert.hasFilter(ctx, filter) {
			return Repo{}, fault.New(fault.Refused, "%s needs the filter %s, which might run a file from the worktree", path, filter)
		}
		isChecked[filter] = true
	}
	return inert, nil
}
