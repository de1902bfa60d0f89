package git

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/parley/parley/internal/fault"
)

// branchCreated, followed by a record's ID, is the first entry in its branch's reflog.
const branchCreated = "branch: Created by parley for worktree "

// Remove deletes the worktree, whatever is in it, and its branch unless that has unmerged
// commits or is checked out elsewhere. It finishes an interrupted Remove, undoes an
// interrupted AddWorktree, and leaves alone a worktree or branch that this record did not
// make. If the error matches ErrOrphaned, nothing was deleted.
func (w Worktree) Remove(ctx context.Context) (keptBranch bool, err error) {
	if w.IsZero() {
		return false, nil
	}
	if err := w.unregister(ctx); err != nil {
		return false, err
	}
	for _, dir := range []string{w.renamedFiles(), w.renamedAdminDir()} {
		if err := RemoveTree(ctx, dir); err != nil {
			return false, err
		}
	}
	lock, err := lockWorktrees(ctx, w.Common)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil // The branch has gone with the repository.
	}
	if err != nil {
		return false, err
	}
	defer lock.Release()
	w.removeEmptyHome()
	return w.removeBranch(ctx, w.origin(ctx).Holding(lock))
}

// unregister renames the worktree's directory and its adminDir out of the way. Each rename
// is atomic, so a half-deleted worktree is never seen at the recorded path.
func (w Worktree) unregister(ctx context.Context) error {
	lock, err := lockWorktrees(ctx, w.Common)
	if errors.Is(err, fs.ErrNotExist) {
		_, _, err := w.inspect()
		return err
	}
	if err != nil {
		return err
	}
	defer lock.Release()
	state, admin, err := w.inspect()
	if err != nil {
		return err
	}
	if admin == "" {
		// git may have been killed just after it made this directory. Only an empty one goes.
		unmarked := filepath.Join(w.Common, "worktrees", filepath.Base(w.Path))
		os.Remove(unmarked)
		os.Remove(filepath.Dir(unmarked))
		return nil
	}
	if exists(admin.file(lockedFile)) && !admin.isUnfinished() {
		return fault.New(fault.Refused, "the worktree %s is locked", w.Path).
			WithHint("ask whoever ran git worktree lock to unlock it, or close with --keep-worktree")
	}
	if state != stateAbsent {
		if err := renameOver(ctx, w.Path, w.renamedFiles()); err != nil {
			return err
		}
	}
	if err := renameOver(ctx, string(admin), w.renamedAdminDir()); err != nil {
		return err
	}
	os.Remove(filepath.Dir(string(admin))) // As in git, worktrees/ goes once it is empty.
	return nil
}

func renameOver(ctx context.Context, from, to string) error {
	if err := RemoveTree(ctx, to); err != nil {
		return err
	}
	return os.Rename(from, to)
}

// renamedFiles is where the worktree's directory is while it is being deleted.
func (w Worktree) renamedFiles() string {
	return filepath.Join(filepath.Dir(w.Path), "."+w.removalName())
}

// renamedAdminDir is where the worktree's adminDir is while it is being deleted.
func (w Worktree) renamedAdminDir() string { return filepath.Join(w.Common, w.removalName()) }

// removalName is the same in every attempt, and differs between records. It is a hash
// because the ID comes from the hub, and so is not trusted as part of a path.
func (w Worktree) removalName() string {
	sum := sha256.Sum256([]byte(w.Branch + " " + w.ID))
	return fmt.Sprintf("parley-removing-%x", sum[:8])
}

// removeEmptyHome removes WorktreesDir after its last worktree, and .parley if that is then empty.
func (w Worktree) removeEmptyHome() {
	home := filepath.Dir(w.Path)
	entries, _ := os.ReadDir(home) // An interrupted removal may have deleted it.
	for _, entry := range entries {
		if entry.Name() != ".gitignore" {
			return
		}
	}
	os.Remove(filepath.Join(home, ".gitignore"))
	os.Remove(home)
	os.Remove(filepath.Dir(home))
}

// origin is the checkout that the worktree was made from, or else the repository's main one.
func (w Worktree) origin(ctx context.Context) Repo {
	r, err := discover(ctx, w.From)
	if err == nil && samePath(r.Common, w.Common) {
		return r
	}
	return w.mainRepo()
}

// mainRepo runs commands on the common git directory.
func (w Worktree) mainRepo() Repo { return Repo{Root: w.Common}.With("GIT_DIR=" + w.Common) }

func (w Worktree) branchRef() string { return "refs/heads/" + w.Branch }

// removeBranch deletes the branch if this record made it and no commit would be lost.
func (w Worktree) removeBranch(ctx context.Context, r Repo) (kept bool, err error) {
	tip, err := r.Resolve(ctx, w.branchRef())
	if fault.Is(err, fault.NotFound) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	if tip != w.Base && !r.succeeds(ctx, "merge-base", "--is-ancestor", tip, "HEAD") {
		return true, context.Cause(ctx)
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

// succeeds runs a command that answers with its exit status.
func (r Repo) succeeds(ctx context.Context, args ...string) bool {
	_, err := r.Run(ctx, args...)
	return err == nil
}
