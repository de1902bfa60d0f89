package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
)

// branchDirs are where the units' branches go. git cannot have both a branch a and a branch
// a/b, so the second is for a repository with a branch called parley.
var branchDirs = []string{"parley", "parley-units"}

// branchCreated, followed by a record's ID, is the first entry in its branch's reflog.
const branchCreated = "branch: Created by parley for worktree "

// OwnRefs are the patterns, for git for-each-ref, of the refs that parley makes.
func OwnRefs() []string {
	patterns := []string{"refs/parley/"}
	for _, dir := range branchDirs {
		patterns = append(patterns, "refs/heads/"+dir+"/")
	}
	return patterns
}

// branchNames are a repository's branches. They are compared in lower case, as some file
// systems compare them.
type branchNames []string

func (r Repo) branchNames(ctx context.Context) (branchNames, error) {
	out, err := r.Run(ctx, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads/")
	if err != nil {
		return nil, err
	}
	return strings.Fields(strings.ToLower(out)), nil
}

// freeDir is the first of branchDirs that is not itself a branch.
func (names branchNames) freeDir() (string, error) {
	for _, dir := range branchDirs {
		if !slices.Contains(names, dir) {
			return dir, nil
		}
	}
	return "", fault.New(fault.Conflict, "the branches %s leave no name for a unit's branch", strings.Join(branchDirs, " and ")).
		WithHint("rename one of them with: git branch -m %s NEW", branchDirs[len(branchDirs)-1])
}

// taken reports whether a branch has this name, or lies under it.
func (names branchNames) taken(branch string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return strings.HasPrefix(name+"/", strings.ToLower(branch)+"/")
	})
}

// UsesReftable reports whether the refs are kept in tables, and not in a file each.
func (r Repo) UsesReftable() bool {
	_, err := os.Stat(filepath.Join(r.Common, "reftable"))
	return err == nil
}

// DeleteOwnBranch deletes a branch if parley made it, a commit contains its tip, and no checkout is on it.
func (r Repo) DeleteOwnBranch(ctx context.Context, branch, within string) error {
	dir, _, _ := strings.Cut(branch, "/")
	if !slices.Contains(branchDirs, dir) {
		return nil
	}
	lock, err := lockWorktrees(ctx, r.Common)
	if err != nil {
		return err
	}
	defer lock.Release()
	w := Worktree{Branch: branch, Common: r.Common}
	main := w.mainRepo()
	if hasLanded, err := main.Contains(ctx, within, w.branchRef()); !hasLanded {
		return err
	}
	creator, err := w.branchCreator(ctx, main)
	if err != nil || creator == "" {
		return err
	}
	_, _ = main.Holding(lock).Run(ctx, "branch", "-D", "--", branch) // git refuses a branch that is checked out.
	return context.Cause(ctx)
}

// removeBranch deletes the branch if this record made it and no commit would be lost.
func (w Worktree) removeBranch(ctx context.Context, r Repo) (kept bool, err error) {
	tip, err := r.Resolve(ctx, w.branchRef())
	if fault.Is(err, fault.NotFound) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	if tip != w.Base {
		if isMerged, err := r.Contains(ctx, "HEAD", tip); !isMerged {
			return true, err
		}
	}
	creator, err := w.branchCreator(ctx, r)
	if err != nil {
		return false, err
	}
	if creator != w.ID {
		return false, nil
	}
	// git refuses to delete a branch that is checked out.
	deleted := r.succeeds(ctx, "branch", "-D", "--", w.Branch)
	return !deleted, context.Cause(ctx)
}

// branchCreator gives the ID of the record that made the branch, if its reflog has one.
func (w Worktree) branchCreator(ctx context.Context, r Repo) (string, error) {
	entries, err := r.List(ctx, "log", "--walk-reflogs", "--no-show-signature", "-z", "--format=%gs", w.branchRef(), "--")
	if err != nil {
		return "", err
	}
	for _, entry := range entries {
		if id, ok := strings.CutPrefix(entry, branchCreated); ok {
			return id, nil
		}
	}
	return "", nil
}
