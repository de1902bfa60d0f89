package git

import (
	"bytes"
	"context"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/parley/parley/internal/fault"
)

// includeFile lists, as .gitignore does, the ignored files that a new worktree
// gets a copy of.
const includeFile = ".worktreeinclude"

// Worktree is a unit's own checkout. The zero Worktree is none.
type Worktree struct {
	Path   string `json:"path"`
	Branch string `json:"branch"`
	Base   string `json:"base"`    // the commit that it began at
	From   string `json:"from"`    // the checkout that it was made from
	Common string `json:"git_dir"` // of that checkout
}

// IsZero reports whether w is no worktree.
func (w Worktree) IsZero() bool { return w.Path == "" }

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
	if text, _ := stored.(string); text != "" {
		return json.Unmarshal([]byte(text), w)
	}
	return nil
}

// lockWorktrees takes turns at the list of worktrees: git reads all of it to add
// or remove one, and fails on an entry that another is halfway through.
func (r Repo) lockWorktrees() (unlock func(), err error) {
	lock := flock.New(r.Common, flock.SetFlag(os.O_RDONLY))
	return func() { _ = lock.Unlock() }, lock.Lock()
}

// AddWorktree makes a branch at base and a worktree for it, named after name. If
// it fails, neither is left.
func (r Repo) AddWorktree(ctx context.Context, name, base string) (w Worktree, err error) {
	if base, err = r.Resolve(ctx, base); err != nil {
		return w, err
	}
	home := r.Root
	if filepath.Base(r.Common) == ".git" {
		home = filepath.Dir(r.Common) // and not inside another unit's worktree
	}
	home = filepath.Join(home, ".parley", "worktrees")
	unlock, err := r.lockWorktrees()
	if err != nil {
		return w, err
	}
	w, err = r.addFree(ctx, home, strings.ReplaceAll(name, ".", "-"), base)
	unlock()
	if err == nil {
		err = w.copyIncluded(ctx)
	}
	if err != nil && !w.IsZero() {
		_, undone := w.Remove(context.WithoutCancel(ctx))
		return Worktree{}, errors.Join(err, undone)
	}
	return w, err
}

// addFree takes the first name that no branch or directory has.
func (r Repo) addFree(ctx context.Context, home, name, base string) (Worktree, error) {
	if err := os.MkdirAll(home, 0o777); err != nil {
		return Worktree{}, err
	}
	if err := os.WriteFile(filepath.Join(home, ".gitignore"), []byte("*\n"), 0o666); err != nil {
		return Worktree{}, err
	}
	w := Worktree{Base: base, From: r.Root, Common: r.Common}
	for n, free := 2, name; ; n, free = n+1, name+"-"+strconv.Itoa(n) {
		w.Path, w.Branch = filepath.Join(home, free), "parley/"+free
		_, noBranch := r.Resolve(ctx, "refs/heads/"+w.Branch)
		if _, noDir := os.Lstat(w.Path); noBranch != nil && noDir != nil {
			break
		}
	}
	// Tracking would write the repository's config, whose lock others race for.
	_, err := r.Run(ctx, "worktree", "add", "--quiet", "--no-track", "-b", w.Branch, w.Path, base)
	return w, err
}

// included lists the ignored files of a checkout that the include file names.
func (w Worktree) included(ctx context.Context, root string) ([]string, error) {
	patterns := filepath.Join(w.From, includeFile)
	if _, absent := os.Stat(patterns); absent != nil {
		return nil, nil //nolint:nilerr // Having none is usual.
	}
	repo := Repo{Root: root}
	named, err := repo.List(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-from="+patterns, "--", ":!.parley/worktrees")
	if err != nil || len(named) == 0 {
		return nil, err
	}
	ignored, _ := repo.Feed(ctx, Paths(named), "check-ignore", "-z", "--stdin") // It fails if none is.
	return slices.DeleteFunc(strings.Split(ignored, "\x00"), func(path string) bool { return path == "" || strings.HasSuffix(path, "/") }), nil
}

func (w Worktree) copyIncluded(ctx context.Context) error {
	paths, err := w.included(ctx, w.From)
	for _, path := range paths {
		err = errors.Join(err, CopyFile(filepath.Join(w.From, path), filepath.Join(w.Path, path)))
	}
	return err
}

// editedIncluded lists the included files that differ from their originals.
func (w Worktree) editedIncluded(ctx context.Context) ([]string, error) {
	paths, err := w.included(ctx, w.Path)
	return slices.DeleteFunc(paths, func(path string) bool {
		original, err := os.ReadFile(filepath.Join(w.From, path))
		copied, unread := os.ReadFile(filepath.Join(w.Path, path))
		return err == nil && unread == nil && bytes.Equal(original, copied)
	}), err
}

// Writable lists what a sandboxed program has to write in order to commit here.
// It leaves out the hooks, the config and every branch that is not parley's.
func (w Worktree) Writable(ctx context.Context) ([]string, error) {
	r, err := Open(ctx, w.Path)
	dirs := []string{r.Dir, filepath.Join(r.Common, "objects")}
	for _, dir := range []string{"refs/heads/parley", "logs/refs/heads/parley"} {
		if dirs = append(dirs, filepath.Join(r.Common, dir)); err == nil {
			err = os.MkdirAll(dirs[len(dirs)-1], 0o777)
		}
	}
	return dirs, err
}

// Standing is where a worktree's work stands.
type Standing struct {
	Path   string `json:"path"`
	Branch string `json:"branch"`
	Head   string `json:"head"`
	Dirty  bool   `json:"dirty"`

	changed []string
}

func (s Standing) String() string {
	state := "clean"
	if s.Dirty {
		state = "dirty"
	}
	return fmt.Sprintf("%s at %.12s, %s", s.Branch, s.Head, state)
}

// repo is the worktree with the config of the checkout that it was made from. A
// sandboxed agent could point it at another, and a config can name programs.
func (w Worktree) repo() Repo { return Repo{Root: w.Path}.With("GIT_COMMON_DIR=" + w.Common) }

// Standing asks git about the worktree, and looks into no repository inside it.
func (w Worktree) Standing(ctx context.Context) (Standing, error) { return w.standing(ctx, "dirty") }

func (w Worktree) standing(ctx context.Context, ignoreInSubmodules string) (Standing, error) {
	s := Standing{Path: w.Path, Branch: w.Branch}
	// Without its .git file it would pass for part of the checkout around it.
	if _, err := os.Stat(filepath.Join(w.Path, ".git")); err != nil {
		return s, err
	}
	lines, err := w.repo().List(ctx, "status", "--porcelain=v2", "--branch", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules="+ignoreInSubmodules)
	for _, line := range lines {
		if head, ok := strings.CutPrefix(line, "# branch.oid "); ok {
			s.Head = head
		} else if branch, ok := strings.CutPrefix(line, "# branch.head "); ok {
			s.Branch = branch
		} else if fields := map[byte]int{'1': 9, 'u': 11, '?': 2}[line[0]]; fields > 0 {
			s.Dirty, s.changed = true, append(s.changed, strings.SplitN(line, " ", fields)[fields-1])
		}
	}
	return s, err
}

// Unsaved lists the work that exists nowhere but in the worktree.
func (w Worktree) Unsaved(ctx context.Context) ([]string, error) {
	if _, err := os.Lstat(w.Path); errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	s, err := w.standing(ctx, "none")
	if err != nil {
		return nil, err
	}
	edited, err := w.editedIncluded(ctx)
	if err != nil {
		return nil, err
	}
	loose, err := w.repo().Run(ctx, "rev-list", "-1", "HEAD", "--not", "--branches", "--tags", "--remotes")
	if loose != "" {
		edited = append(edited, "commit "+loose[:12]+", which is on no branch")
	}
	return append(s.changed, edited...), err
}

// Rescue commits everything unsaved to a ref of its own, and gives its name.
func (w Worktree) Rescue(ctx context.Context) (ref string, err error) {
	r, err := Open(ctx, w.Path)
	if err != nil {
		return "", err
	}
	scratch, err := os.MkdirTemp(r.Dir, "parley-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	r = r.With("GIT_AUTHOR_NAME=parley", "GIT_AUTHOR_EMAIL=parley@localhost", "GIT_COMMITTER_NAME=parley", "GIT_COMMITTER_EMAIL=parley@localhost")
	if r, err = r.Scratch(scratch); err != nil {
		return "", err
	}
	edited, err := w.editedIncluded(ctx)
	run := func(input []string, args ...string) (out string) {
		if err == nil {
			out, err = r.Feed(ctx, Paths(input), args...)
		}
		return out
	}
	// What was staged may differ from what is on disk, so each gets a commit.
	tip := "HEAD"
	if staged, conflicted := r.Run(ctx, "write-tree"); conflicted == nil {
		tip = run(nil, "commit-tree", "--no-gpg-sign", "-p", tip, "-m", "What was staged in "+w.Branch, staged)
	}
	run(nil, "add", "--all")
	run(edited, "update-index", "--add", "-z", "--stdin")
	tree := run(nil, "write-tree")
	for entry := range strings.SplitSeq(run(nil, "ls-tree", "-r", "-z", tree), "\x00") {
		if _, path, _ := strings.Cut(entry, "\t"); strings.HasPrefix(entry, "160000") {
			if _, absent := os.Lstat(filepath.Join(w.Path, path, ".git")); absent == nil {
				return "", fault.New(fault.Refused, "%s is a repository of its own, which a commit cannot save", path).
					WithHint("move it out of %s, or close with --keep-worktree", w.Path)
			}
		}
	}
	tip = run(nil, "commit-tree", "--no-gpg-sign", "-p", tip, "-m", "What was unsaved in "+w.Branch, tree)
	ref = "refs/parley/saved/" + filepath.Base(w.Path) + "-" + time.Now().UTC().Format("20060102T150405")
	run(nil, "update-ref", ref, tip, "")
	return ref, err
}

// Remove deletes the worktree, whatever is in it, and its branch unless that has
// commits that are not merged.
func (w Worktree) Remove(ctx context.Context) (keptBranch bool, err error) {
	r, err := Open(ctx, w.From)
	if err != nil {
		if r, err = Open(ctx, filepath.Dir(w.Path)); err != nil {
			return false, err
		}
	}
	unlock, err := r.lockWorktrees()
	if err != nil {
		return false, err
	}
	defer unlock()
	if _, err := r.Run(ctx, "worktree", "remove", "--force", "--", w.Path); err != nil {
		if _, absent := os.Lstat(w.Path); absent == nil {
			return false, err
		}
	}
	home := filepath.Dir(w.Path)
	if left, _ := os.ReadDir(home); len(left) == 1 && os.Remove(filepath.Join(home, ".gitignore")) == nil {
		_, _ = os.Remove(home), os.Remove(filepath.Dir(home)) // if they are empty
	}
	head, noBranch := r.Resolve(ctx, "refs/heads/"+w.Branch)
	if noBranch != nil {
		return false, nil
	}
	if _, unmerged := r.Run(ctx, "merge-base", "--is-ancestor", head, "HEAD"); unmerged != nil && head != w.Base {
		return true, nil
	}
	_, err = r.Run(ctx, "update-ref", "-d", "refs/heads/"+w.Branch, head)
	return false, err
}
