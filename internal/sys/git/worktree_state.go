package git

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
)

// ErrOrphaned matches the error for a worktree whose directory is there, but which git
// cannot read, as when its repository has been moved or deleted.
var ErrOrphaned = errors.New("git cannot read the worktree")

const (
	// idFile, in an adminDir, holds the ID of the record that made the worktree.
	idFile = "parley-id"
	// lockedFile, in an adminDir, holds the reason why the worktree is locked.
	lockedFile = "locked"
	// checkingOut, followed by a record's ID, is that reason until AddWorktree has finished.
	checkingOut = "parley is checking out "
	// gitCheckingOut is that reason until a plain git worktree add has finished.
	gitCheckingOut = "initializing"
)

// adminDir is a worktree's own git directory, under worktrees/ in the common one.
type adminDir string

func (a adminDir) file(name string) string { return filepath.Join(string(a), name) }

// recordID is empty unless a record with an ID made the worktree.
func (a adminDir) recordID() string {
	if id, ok := strings.CutPrefix(readLine(a.file(lockedFile)), checkingOut); ok {
		return id
	}
	return readLine(a.file(idFile))
}

// isUnfinished reports whether the worktree's checkout has begun and not ended.
func (a adminDir) isUnfinished() bool {
	reason := readLine(a.file(lockedFile))
	return reason == gitCheckingOut || strings.HasPrefix(reason, checkingOut)
}

// worktreePath is where git believes the worktree to be. It is empty until git has written it.
func (a adminDir) worktreePath() string {
	gitFile := readLine(a.file("gitdir"))
	if gitFile == "" {
		return ""
	}
	return filepath.Dir(absoluteFrom(string(a), gitFile))
}

// worktreeState is what is at a record's path.
type worktreeState int

const (
	// stateAbsent means that nothing is there, or only a worktree that the record did not make.
	stateAbsent worktreeState = iota
	// stateEmpty means that the worktree was interrupted before it got any file.
	stateEmpty
	// statePartial means that the worktree's checkout was interrupted, or is still running.
	statePartial
	// stateComplete means that AddWorktree finished.
	stateComplete
)

// inspect gives the worktree's state, and its adminDir if git still has one for it.
func (w Worktree) inspect() (worktreeState, adminDir, error) {
	admin, err := w.findAdminDir()
	if err != nil {
		return stateAbsent, "", err
	}
	if !w.Exists() {
		return stateAbsent, admin, nil
	}
	unfinished := admin != "" && admin.isUnfinished()
	if unfinished && w.hasNoFiles() {
		return stateEmpty, admin, nil
	}
	linked, err := w.linkedGitDir()
	isReadable := err == nil && exists(filepath.Join(linked, "HEAD")) && w.hasRepository()
	switch {
	case !isReadable:
		return stateAbsent, "", w.orphaned()
	case adminDir(linked).recordID() != w.ID && admin == "":
		return stateAbsent, "", nil
	case admin == "" || !samePath(linked, string(admin)):
		return stateAbsent, "", w.orphaned()
	case unfinished:
		return statePartial, admin, nil
	default:
		return stateComplete, admin, nil
	}
}

// hasRepository is false if the repository has been deleted, even in part.
func (w Worktree) hasRepository() bool {
	return !slices.ContainsFunc([]string{"HEAD", "objects", "refs"}, func(name string) bool { return !exists(filepath.Join(w.Common, name)) })
}

func (w Worktree) orphaned() error {
	return fault.New(fault.Refused, "%w %s: its link to the repository %s is broken", ErrOrphaned, w.Path, w.Common).
		WithHint("if the repository has moved, run git worktree repair in it; or close with --keep-worktree")
}

// findAdminDir gives the adminDir that this record made, or nothing. One that git worktree
// move has pointed at another path no longer counts.
func (w Worktree) findAdminDir() (adminDir, error) {
	parent := filepath.Join(w.Common, "worktrees")
	entries, err := os.ReadDir(parent)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	for _, entry := range entries {
		admin := adminDir(filepath.Join(parent, entry.Name()))
		if admin.recordID() != w.ID {
			continue
		}
		path := admin.worktreePath()
		isHalfRegistered := path == "" && w.ID != ""
		if isHalfRegistered || samePath(path, w.Path) {
			return admin, nil
		}
	}
	return "", nil
}

// hasNoFiles reports whether the directory holds at most its .git file.
func (w Worktree) hasNoFiles() bool {
	entries, err := os.ReadDir(w.Path)
	if err != nil {
		return false
	}
	return !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return entry.Name() != ".git" || entry.IsDir()
	})
}

// linkedGitDir is the directory that the worktree's .git file names.
func (w Worktree) linkedGitDir() (string, error) {
	content, err := os.ReadFile(filepath.Join(w.Path, ".git"))
	if err != nil {
		return "", err
	}
	dir := strings.TrimSpace(strings.TrimPrefix(string(content), "gitdir:"))
	return absoluteFrom(w.Path, dir), nil
}
