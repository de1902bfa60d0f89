package git

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/parley/parley/internal/fault"
)

// Removed is what Remove has left, and what it has deleted.
type Removed struct {
	KeptBranch bool
	// Saved is the ref of the last Rescue, which may have been an interrupted command's.
	Saved string
	// Trash is the directory with whatever exists nowhere else, or is empty if there was nothing.
	Trash string
	// Kept are the paths of the worktree's files that are there.
	Kept []string
	// Rebuildable are the dependency and cache directories that were deleted.
	Rebuildable []string
}

// Note says where the Trash is, or is empty if there is none.
func (r Removed) Note() string {
	if r.Trash == "" {
		return ""
	}
	return "what its worktree held that exists nowhere else is kept in " + r.Trash
}

// Annotate adds the Note to the failure that led to the removal.
func (r Removed) Annotate(cause error) error {
	if r.Trash == "" {
		return cause
	}
	return fmt.Errorf("%w; %s", cause, r.Note())
}

// Remove moves the worktree into the Trash, and deletes there only what exists elsewhere or can
// be rebuilt. It deletes the branch, unless that has unmerged commits or is checked out elsewhere.
//
// It finishes an interrupted Remove, undoes an interrupted AddWorktree, and leaves alone a
// worktree or branch that this record did not make. If the error matches ErrOrphaned, nothing
// was moved.
func (w Worktree) Remove(ctx context.Context) (Removed, error) {
	if w.IsZero() {
		return Removed{}, nil
	}
	if !w.hasRepository() { // The branch has gone with it.
		_, _, err := w.inspect()
		return Removed{}, err
	}
	removed, err := w.removeFiles(ctx)
	if err != nil {
		return Removed{Trash: w.MovedToTrash()}, err
	}
	removed.Saved, err = w.lastRescue(ctx)
	if err != nil {
		return removed, err
	}
	lock, err := lockWorktrees(ctx, w.Common)
	if err != nil {
		return removed, err
	}
	defer lock.Release()
	w.removeEmptyHome()
	removed.KeptBranch, err = w.removeBranch(ctx, w.origin(ctx).Holding(lock))
	return removed, err
}

// MovedToTrash gives the directory that a Remove has moved the worktree to, even one that did not
// finish. It is empty if there is none.
func (w Worktree) MovedToTrash() string {
	entry := w.trashEntry()
	if !exists(entry.files()) {
		return ""
	}
	return string(entry)
}

func (w Worktree) removeFiles(ctx context.Context) (Removed, error) {
	entry := w.trashEntry()
	lock, err := entry.lock(ctx)
	if err != nil {
		return Removed{}, err
	}
	defer lock.Release()
	defer entry.tidy()
	if err := w.moveToTrash(ctx, entry); err != nil {
		return Removed{}, err
	}
	inv := entry.inventory()
	kept, err := w.sift(ctx, entry, inv)
	if err != nil {
		return Removed{}, err
	}
	for _, name := range []string{entryScratch, entryInventory} {
		if err := RemoveTree(ctx, entry.file(name)); err != nil {
			return Removed{}, err
		}
	}
	removed := Removed{Kept: kept}
	for _, dir := range slices.Sorted(maps.Keys(inv.Rebuildable)) {
		if !exists(filepath.Join(entry.files(), dir)) {
			removed.Rebuildable = append(removed.Rebuildable, dir+"/")
		}
	}
	if !entry.isEmpty() {
		removed.Trash = string(entry)
	}
	return removed, nil
}

// trashEntry is the same in every attempt, and differs between records. It has a hash because
// the ID comes from the hub, and so is not trusted as part of a path.
func (w Worktree) trashEntry() trashEntry {
	sum := sha256.Sum256([]byte(w.Branch + " " + w.Base + " " + w.ID))
	name := fmt.Sprintf("%s-%x", filepath.Base(w.Path), sum[:6])
	return trashEntry(filepath.Join(string(trashOf(w.Common)), name))
}

// moveToTrash renames the worktree's directory and its adminDir. Each rename is atomic, so a
// half-deleted worktree is never seen at the recorded path.
func (w Worktree) moveToTrash(ctx context.Context, entry trashEntry) error {
	state, admin, err := w.inspectUnlocked()
	if err != nil {
		return err
	}
	isHalfMoved := state == stateAbsent && exists(entry.files())
	if admin != "" && !isHalfMoved {
		inv, err := w.takeInventory(ctx, entry, state, admin)
		if err != nil {
			return err
		}
		if err := entry.storeInventory(inv); err != nil {
			return err
		}
	}

	lock, err := lockWorktrees(ctx, w.Common)
	if err != nil {
		return err
	}
	defer lock.Release()
	state, admin, err = w.inspectUnlocked() // The inventory may have taken a while.
	if err != nil {
		return err
	}
	registry := filepath.Join(w.Common, "worktrees")
	if admin == "" {
		// git may have been killed just after it made this directory.
		removeEmptyDirs(filepath.Join(registry, filepath.Base(w.Path)), registry)
		return nil
	}
	if state != stateAbsent {
		if err := entry.takeFiles(w.Path); err != nil {
			return err
		}
	}
	if err := os.Rename(string(admin), entry.file(entryAdmin)); err != nil {
		return err
	}
	removeEmptyDirs(registry) // As in git, it goes once it is empty.
	return nil
}

// inspectUnlocked is inspect, but refuses a worktree that someone has locked.
func (w Worktree) inspectUnlocked() (worktreeState, adminDir, error) {
	state, admin, err := w.inspect()
	if admin != "" && exists(admin.file(lockedFile)) && !admin.isUnfinished() {
		return state, admin, fault.New(fault.Refused, "the worktree %s is locked", w.Path).
			WithHint("ask whoever ran git worktree lock to unlock it, or close with --keep-worktree")
	}
	return state, admin, err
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
	ignoreFile := filepath.Join(home, ".gitignore")
	if content := readLine(ignoreFile); content == "*" || content == "" {
		os.Remove(ignoreFile)
	}
	removeEmptyDirs(home, filepath.Dir(home))
}

// origin is the checkout that the worktree was made from, or else the repository's main one.
func (w Worktree) origin(ctx context.Context) Repo {
	r, err := discover(ctx, w.From)
	if isUnits := w.From != w.usersCheckout(); err == nil && isUnits {
		r, err = r.withoutPrograms(ctx)
	}
	if err == nil && samePath(r.Common, w.Common) {
		return r
	}
	return w.mainRepo()
}

// mainRepo runs commands on the common git directory.
func (w Worktree) mainRepo() Repo { return Repo{Root: w.Common}.With("GIT_DIR=" + w.Common) }

func (w Worktree) branchRef() string { return "refs/heads/" + w.Branch }
