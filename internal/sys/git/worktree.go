package git

import (
	"context"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/parley/parley/internal/fault"
)

// WorktreesDir holds the units' worktrees, from the root of the main checkout.
const WorktreesDir = ".parley/worktrees"

// worktreesLockTimeout bounds the wait for another command that is registering or
// unregistering a worktree. Neither checks out or deletes files under the lock.
const worktreesLockTimeout = time.Minute

// Worktree is the record of a unit's own checkout. The zero Worktree is none.
type Worktree struct {
	Path   string `json:"path"`
	Branch string `json:"branch"`
	Base   string `json:"base"`    // the commit that the branch began at
	From   string `json:"from"`    // the checkout that the worktree was made from
	Common string `json:"git_dir"` // that checkout's common git directory
	// Target is the short name of the branch that its work is meant for. It is empty in an older
	// record, and if the worktree was made from a detached HEAD.
	Target string `json:"target,omitempty"`
	// Include is the content of the include file when the worktree was made.
	Include string `json:"include,omitempty"`
	// ID marks the worktree and the branch that this record made, and so tells them from
	// later ones with the same names. A record from a format 1 hub has none.
	ID string `json:"id,omitempty"`
	// IsInherited is set if another unit has worked in it before.
	IsInherited bool `json:"inherited,omitempty"`
}

// IsZero reports whether w is no worktree.
func (w Worktree) IsZero() bool { return w.Path == "" }

// Exists reports whether anything is at the worktree's path. A path that cannot be
// examined is not taken to be gone.
func (w Worktree) Exists() bool {
	_, err := os.Lstat(w.Path)
	return !errors.Is(err, fs.ErrNotExist)
}

// Value is the worktree as the hub stores it.
func (w Worktree) Value() (driver.Value, error) {
	if w.IsZero() {
		return "", nil
	}
	encoded, err := json.Marshal(w)
	return string(encoded), err
}

// Scan reads what Value wrote.
func (w *Worktree) Scan(stored any) error {
	*w = Worktree{}
	encoded, _ := stored.(string)
	if encoded == "" {
		return nil
	}
	return json.Unmarshal([]byte(encoded), w)
}

// lockWorktrees locks a repository's list of worktrees. git reads the whole list to add a
// worktree or delete a branch, and fails on an entry that is half written.
func lockWorktrees(ctx context.Context, common string) (*Lock, error) {
	timedOut := fault.New(fault.TimedOut, "another command has held the lock on the worktrees of %s for %s", common, worktreesLockTimeout).
		WithHint("look for a parley command or a git hook that is suspended or stuck, and try again")
	ctx, cancel := context.WithTimeoutCause(ctx, worktreesLockTimeout, timedOut)
	defer cancel()
	return WaitForLock(ctx, common)
}

// worktreesHome is the directory for r's worktrees. It is never inside a linked worktree, whose
// removal would take them with it.
func (r Repo) worktreesHome() string {
	var root string
	around := filepath.Dir(r.Common)
	switch {
	case filepath.Base(r.Common) == ".git":
		root = around
	case r.Dir == r.Common:
		root = r.Root
	case adminDir(r.Dir).recordID() != "":
		return filepath.Dir(r.Root)
	case exists(filepath.Join(around, ".git")) && findCommonDir(around) == r.Common:
		root = around // A bare repository, with its checkouts beside it.
	default:
		root = r.Common
	}
	// Even a submodule or a clone may be inside a unit's worktree.
	root, _, _ = strings.Cut(root, "/"+WorktreesDir+"/")
	return filepath.Join(root, WorktreesDir)
}

// Nearest gives the worktree's directory with this path from its root. If there is none,
// it gives the nearest above it. It follows no symlink, as one may lead out of the worktree.
func (w Worktree) Nearest(relative string) string {
	dir := w.Path
	for name := range strings.SplitSeq(relative, string(filepath.Separator)) {
		next := filepath.Join(dir, name)
		info, err := os.Lstat(next)
		if err != nil || !info.IsDir() {
			break
		}
		dir = next
	}
	return dir
}

// RestoreDir makes one of the worktree's directories again, empty. It follows no symlink
// out of the worktree. If a file is in the way, it gives the nearest directory above.
func (w Worktree) RestoreDir(dir string) (string, error) {
	if _, err := w.linkedGitDir(); err != nil {
		return "", err
	}
	relative, err := filepath.Rel(w.Path, dir)
	if err != nil || !filepath.IsLocal(relative) {
		return "", fmt.Errorf("%s is not in the worktree %s", dir, w.Path)
	}
	root, err := os.OpenRoot(w.Path)
	if err != nil {
		return "", err
	}
	defer root.Close()
	_ = root.MkdirAll(relative, 0o777) // Nearest finds how much of the path was made.
	return w.Nearest(relative), nil
}

// Writable lists what a sandboxed program has to write in order to work and commit here,
// from whichever of the worktree's directories it starts in. It leaves out the hooks, the
// config and every branch that is not parley's; see SandboxCanCommit.
func (w Worktree) Writable(ctx context.Context) ([]string, error) {
	r, err := discover(ctx, w.Path)
	if err != nil {
		return nil, err
	}
	_, admin, err := w.inspect()
	if err != nil {
		return nil, err
	}
	// git found these by links that the worktree's last program could write.
	if admin == "" || !samePath(r.Dir, string(admin)) || !samePath(r.Common, w.Common) {
		return nil, w.orphaned()
	}
	// The branch's name comes from the hub, which a sandboxed agent can write.
	branchDir, _, _ := strings.Cut(w.Branch, "/")
	if !slices.Contains(branchDirs, branchDir) {
		return nil, fault.New(fault.Refused, "%s is not a branch that parley made", w.Branch)
	}
	dirs := []string{w.Path, r.Dir, filepath.Join(r.Common, "objects")}
	if !w.SandboxCanCommit() {
		return dirs, nil
	}
	for _, parent := range []string{"refs/heads", "logs/refs/heads"} {
		dir := filepath.Join(r.Common, parent, branchDir)
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return nil, err
		}
		dirs = append(dirs, dir)
	}
	return dirs, nil
}

// SandboxCanCommit reports whether Writable covers the worktree's branch. It does not in a
// reftable repository, where all the branches share their files.
func (w Worktree) SandboxCanCommit() bool { return !Repo{Common: w.Common}.UsesReftable() }
