package git

import (
	"context"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
)

// harmlessSettings are those of a worktree's own config that name no program and no other directory.
// git copies them from the checkout that the worktree is made from.
var harmlessSettings = []string{"core.sparsecheckout", "core.sparsecheckoutcone", "index.sparse", "user.name", "user.email"}

// CommitUnreviewed is CommitAll for the work of a confined program, which nobody has read yet. It runs
// no hook, monitor or filter, as even the user's own may run a file from the worktree. Git LFS and
// git-crypt still apply. If a change needs another filter, it commits nothing.
func (w Worktree) CommitUnreviewed(ctx context.Context, message string, withholds func(path string) bool) (Committed, error) {
	return w.commitAll(ctx, message, withholds, w.distrust)
}

// SummarizeUnreviewed is Summary, and runs no more than CommitUnreviewed does.
func (w Worktree) SummarizeUnreviewed(ctx context.Context) (Summary, error) {
	state, err := w.readCheckout(ctx)
	if err != nil {
		return Summary{Path: w.Path, Branch: w.Branch}, err
	}
	return state.Summary, nil
}

// distrust is r without the programs that its config names. It refuses a worktree in which a commit is still not safe.
func (w Worktree) distrust(ctx context.Context, r Repo) (Repo, error) {
	if err := requireNoLinks(r.Dir, filepath.Join(w.Common, "logs", w.branchRef())); err != nil {
		return Repo{}, err
	}
	if err := r.requireHarmlessSettings(ctx); err != nil {
		return Repo{}, err
	}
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

// requireNoLinks refuses a symbolic link at or under these paths, as git would write through it.
func requireNoLinks(paths ...string) error {
	for _, root := range paths {
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type()&fs.ModeSymlink != 0 {
				return fault.New(fault.Refused, "%s is a symbolic link, where git keeps a file", path)
			}
			if !exists(path) {
				return nil
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// requireHarmlessSettings looks at the config that is the checkout's own, which a sandboxed program can write.
func (r Repo) requireHarmlessSettings(ctx context.Context) error {
	path := filepath.Join(r.Dir, "config.worktree")
	if !exists(path) {
		return nil
	}
	keys, err := r.List(ctx, "config", "--file", path, "--list", "--name-only", "-z")
	if err != nil {
		return err
	}
	for _, key := range keys {
		if !slices.Contains(harmlessSettings, strings.ToLower(key)) {
			return fault.New(fault.Refused, "the worktree has a git setting of its own, %s", key)
		}
	}
	return nil
}
