package git

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
)

// Relocate finds a worktree whose recorded path is gone because its repository was moved or
// renamed. It looks in the repository that holds dir, repairs git's links if they need it,
// and gives the corrected record. Otherwise it gives w and false.
func (w Worktree) Relocate(ctx context.Context, dir string) (Worktree, bool) {
	if w.IsZero() || w.Exists() {
		return w, false
	}
	r, err := discoverAround(ctx, dir)
	if err != nil {
		return w, false
	}
	moved := w.movedTo(r)
	if !moved.isIn(ctx, r) {
		return w, false
	}
	if err := moved.repair(ctx, r); err != nil {
		return w, false
	}
	return moved, true
}

// discoverAround is discover for a directory that may be in a unit's worktree, which git
// cannot read until it is repaired. It then finds the checkout around that worktree.
func discoverAround(ctx context.Context, dir string) (Repo, error) {
	r, err := discover(ctx, dir)
	root, _, inWorktree := strings.Cut(dir, "/"+WorktreesDir+"/")
	if err != nil && inWorktree {
		return discover(ctx, root)
	}
	return r, err
}

// movedTo is the record as it would be if its repository had moved to r.
func (w Worktree) movedTo(r Repo) Worktree {
	oldRoot := strings.TrimSuffix(filepath.Dir(w.Path), WorktreesDir)
	newRoot := strings.TrimSuffix(r.worktreesHome(), WorktreesDir)
	w.Path = filepath.Join(r.worktreesHome(), filepath.Base(w.Path))
	w.Common = r.Common
	if relative, ok := strings.CutPrefix(w.From+"/", oldRoot); ok {
		w.From = filepath.Join(newRoot, relative)
	}
	return w
}

// isIn reports whether r has this record's worktree, whether or not git's links are intact.
func (w Worktree) isIn(ctx context.Context, r Repo) bool {
	linked, err := w.linkedGitDir()
	if err != nil {
		return false
	}
	admin := adminDir(filepath.Join(r.Common, "worktrees", filepath.Base(linked)))
	belongsElsewhere := exists(linked) && !samePath(linked, string(admin))
	if belongsElsewhere || !exists(string(admin)) || admin.recordID() != w.ID {
		return false
	}
	for _, revision := range []string{w.Base, w.branchRef()} {
		if _, err := r.Resolve(ctx, revision); err != nil {
			return false
		}
	}
	return true
}

// repair restores the links between the worktree and its adminDir, if they are broken.
func (w Worktree) repair(ctx context.Context, r Repo) error {
	if _, _, err := w.inspect(); !errors.Is(err, ErrOrphaned) {
		return err
	}
	lock, err := lockWorktrees(ctx, r.Common)
	if err != nil {
		return err
	}
	defer lock.Release()
	if _, err := r.Holding(lock).Run(ctx, "worktree", "repair", w.Path); err != nil {
		return err
	}
	_, _, err = w.inspect()
	return err
}
