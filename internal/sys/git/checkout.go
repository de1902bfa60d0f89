package git

import (
	"context"
	"strings"

	"github.com/parley/parley/internal/fault"
)

// checkOut makes the worktree and its branch, with the files of its base.
func (r Repo) checkOut(ctx context.Context, w Worktree) error {
	// Tracking would write the repository's config, whose lock others race for.
	add := []string{"worktree", "add", "--quiet", "--no-track", "-b", w.Branch}
	keys := r.unlockedKeys(ctx)
	if len(keys) == 0 {
		_, err := r.Run(ctx, append(add, w.Path, w.Base)...)
		return err
	}
	// The steps of git worktree add, with the keys put in place before the files.
	if _, err := r.Run(ctx, append(add, "--no-checkout", w.Path, w.Base)...); err != nil {
		return err
	}
	added, err := discover(ctx, w.Path)
	if err != nil {
		return err
	}
	if err := added.copyCryptKeys(keys); err != nil {
		return err
	}
	if _, err := added.Run(ctx, "reset", "--hard", "--quiet", "--no-recurse-submodules"); err != nil {
		return err
	}
	noCommit := strings.Repeat("0", len(w.Base))
	_, err = added.Run(ctx, "hook", "run", "--ignore-missing", "post-checkout", "--", noCommit, w.Base, "1")
	return err
}

// explainCheckout adds the likely fix to a failure of checkOut.
func explainCheckout(err error) error {
	if strings.Contains(err.Error(), "filter") {
		return fault.New(fault.Failed, "a git filter failed in the new worktree: %w", err).
			WithHint("install or unlock the filter that .gitattributes names, so that git worktree add works; or leave out --worktree")
	}
	return fault.New(fault.Failed, "the worktree could not be made: %w", err).
		WithHint("see that git worktree add and any post-checkout hook work in this repository; or leave out --worktree")
}
