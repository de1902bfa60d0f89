package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
)

// CheckoutOf finds the checkout that is on a branch, and gives the zero Repo if none is. The error
// is a Conflict if the branch is in use in a way that keeps it from being moved.
func (r Repo) CheckoutOf(ctx context.Context, branch string) (Repo, error) {
	if err := r.requireNotDetachedFrom(branch); err != nil {
		return Repo{}, err
	}
	roots, err := r.rootsOn(ctx, branch)
	if err != nil || len(roots) == 0 {
		return Repo{}, err
	}
	if len(roots) > 1 {
		return Repo{}, fault.New(fault.Conflict, "%s is checked out more than once: %s", branch, strings.Join(roots, ", "))
	}
	checkout := r
	// git lists a main checkout by its git directory, if that is kept apart from it.
	isMainApart := r.Dir == r.Common && (samePath(roots[0], r.Common) || samePath(filepath.Join(roots[0], ".git"), r.Common))
	if !samePath(roots[0], r.Root) && !isMainApart {
		checkout, err = discover(ctx, roots[0])
		if ctx.Err() != nil {
			return Repo{}, context.Cause(ctx)
		}
		if err != nil || !samePath(checkout.Common, r.Common) {
			return Repo{}, fault.New(fault.Conflict, "%s is checked out in %s, which git cannot read", branch, roots[0])
		}
	}
	if operation := checkout.Operation(ctx); operation != "" {
		return Repo{}, fault.New(fault.Conflict, "%s is in progress in %s", operation, checkout.Root)
	}
	return checkout, nil
}

// rootsOn lists the checkouts whose HEAD names a branch, but for those that have been deleted.
func (r Repo) rootsOn(ctx context.Context, branch string) ([]string, error) {
	lock, err := lockWorktrees(ctx, r.Common)
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	listing, err := r.Run(ctx, "worktree", "list", "--porcelain", "-z")
	if err != nil {
		return nil, err
	}
	var roots []string
	for record := range strings.SplitSeq(listing, "\x00\x00") {
		lines := splitNUL(record)
		if !slices.Contains(lines, "branch refs/heads/"+branch) {
			continue
		}
		isDeleted := slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, "prunable") })
		if !isDeleted {
			roots = append(roots, strings.TrimPrefix(lines[0], "worktree "))
		}
	}
	return roots, nil
}

// requireNotDetachedFrom refuses a branch that a checkout has left for a rebase or a bisection.
func (r Repo) requireNotDetachedFrom(branch string) error {
	gitDirs := []string{r.Common}
	linked, _ := os.ReadDir(filepath.Join(r.Common, "worktrees")) // There may be none.
	for _, entry := range linked {
		gitDirs = append(gitDirs, filepath.Join(r.Common, "worktrees", entry.Name()))
	}
	for _, dir := range gitDirs {
		for _, name := range []string{"rebase-merge/head-name", "rebase-apply/head-name", "rebase-merge/update-refs"} {
			if slices.Contains(strings.Fields(readLine(filepath.Join(dir, name))), "refs/heads/"+branch) {
				return fault.New(fault.Conflict, "%s is being rebased", branch)
			}
		}
		if readLine(filepath.Join(dir, "BISECT_START")) == branch {
			return fault.New(fault.Conflict, "%s is being bisected", branch)
		}
	}
	return nil
}

// Operation names what the checkout is in the middle of, such as "a merge", or is empty.
func (r Repo) Operation(ctx context.Context) string {
	operations := []struct{ marker, name string }{
		{"rebase-merge", "a rebase"},
		{"rebase-apply", "a rebase"},
		{"MERGE_HEAD", "a merge"},
		{"CHERRY_PICK_HEAD", "a cherry-pick"},
		{"REVERT_HEAD", "a revert"},
	}
	for _, operation := range operations {
		if r.hasMarker(ctx, operation.marker) {
			return operation.name
		}
	}
	return ""
}

// hasMarker looks for a file in the git directory, or for the ref that reftable has in its place.
func (r Repo) hasMarker(ctx context.Context, name string) bool {
	if exists(filepath.Join(r.Dir, name)) {
		return true
	}
	if !strings.HasSuffix(name, "_HEAD") || !r.UsesReftable() {
		return false
	}
	_, err := r.Resolve(ctx, name)
	return err == nil
}
