package git

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gofrs/flock"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/text"
)

// WorktreesDir holds the units' worktrees, from the root of the main checkout.
const WorktreesDir = ".parley/worktrees"

// includeFile lists, as .gitignore does, the ignored files that a new worktree
// gets a copy of.
const includeFile = ".worktreeinclude"

// givenFile, in a worktree's git directory, has the checksums of those copies.
const givenFile = "parley-included"

// Worktree is a unit's own checkout. The zero Worktree is none.
type Worktree struct {
	Path   string `json:"path"`
	Branch string `json:"branch"`
	Base   string `json:"base"`    // the commit that it began at
	From   string `json:"from"`    // the checkout that it was made from
	Common string `json:"git_dir"` // of that checkout
	// Include is the include file as it was then.
	Include string `json:"include,omitempty"`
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
	if r.named {
		return w, fault.New(fault.Usage, "a worktree cannot be made of a checkout that git finds only by GIT_DIR or GIT_WORK_TREE").
			WithHint("run it in an ordinary checkout of %s with those unset, or leave out --worktree", r.Dir)
	}
	if base, err = r.Resolve(ctx, base); err != nil {
		return w, err
	}
	home := r.Root
	if filepath.Base(r.Common) == ".git" {
		home = filepath.Dir(r.Common) // and not inside another unit's worktree
	}
	home = filepath.Join(home, WorktreesDir)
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
	branches, err := r.branchNames(ctx)
	if err != nil {
		return Worktree{}, err
	}
	branchDir, err := branches.freeDir()
	if err != nil {
		return Worktree{}, err
	}
	if err := os.MkdirAll(home, 0o777); err != nil {
		return Worktree{}, err
	}
	if err := os.WriteFile(filepath.Join(home, ".gitignore"), []byte("*\n"), 0o666); err != nil {
		return Worktree{}, err
	}
	include, _ := os.ReadFile(filepath.Join(r.Root, includeFile)) // Having none is usual.
	if err := text.Valid(includeFile, string(include)); err != nil {
		return Worktree{}, err
	}
	w := Worktree{Base: base, From: r.Root, Common: r.Common, Include: text.Lines(string(include))}
	free := name
	for n := 2; ; n++ {
		w.Path = filepath.Join(home, free)
		w.Branch = branchDir + "/" + free
		_, statErr := os.Lstat(w.Path)
		if statErr != nil && !branches.taken(w.Branch) {
			break
		}
		free = name + "-" + strconv.Itoa(n)
	}
	if err := r.checkOut(ctx, w); err != nil {
		return w, explainCheckout(err)
	}
	return w, nil
}

// Nearest gives the worktree's directory with this path from its root. If there is none,
// it gives the nearest above it. It follows no symlink, as one may lead out.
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
	if _, err := w.gitDir(); err != nil {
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
	_ = root.MkdirAll(relative, 0o777) // Nearest shows how far it got.
	return w.Nearest(relative), nil
}

// included lists the ignored files of a checkout that the include file names.
func (w Worktree) included(ctx context.Context, root string) ([]string, error) {
	if w.Include == "" {
		return nil, nil
	}
	args := []string{"ls-files", "-z", "--others", "--ignored", "--exclude="}
	for pattern := range strings.Lines(w.Include) {
		if pattern = strings.TrimSpace(pattern); pattern != "" && pattern[0] != '#' {
			args = append(args, "--exclude="+pattern)
		}
	}
	repo := Repo{Root: root}
	named, err := repo.List(ctx, append(args, "--", ":!"+WorktreesDir)...)
	if err != nil || len(named) == 0 {
		return nil, err
	}
	ignored, _ := repo.Feed(ctx, Paths(named), "check-ignore", "-z", "--stdin") // It fails if none is.
	return slices.DeleteFunc(strings.Split(ignored, "\x00"), func(path string) bool { return path == "" || strings.HasSuffix(path, "/") }), nil
}

func (w Worktree) copyIncluded(ctx context.Context) error {
	paths, err := w.included(ctx, w.From)
	if err != nil || len(paths) == 0 {
		return err
	}
	sums := map[string]string{}
	for _, path := range paths {
		err = errors.Join(err, CopyFile(filepath.Join(w.From, path), filepath.Join(w.Path, path)))
		sums[path] = sumOf(w.Path, path)
	}
	r, unopened := discover(ctx, w.Path)
	if err := cmp.Or(err, unopened); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(r.Dir, givenFile), []byte(text.JSON(sums)), 0o600)
}

// sumOf is empty for a file that cannot be read.
func sumOf(root, path string) string {
	content, err := os.ReadFile(filepath.Join(root, path))
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256(content))
}

// editedIncluded lists the included files that are neither as they were given nor as
// their originals are now.
func (w Worktree) editedIncluded(ctx context.Context) ([]string, error) {
	paths, err := w.included(ctx, w.Path)
	if err != nil || len(paths) == 0 {
		return nil, err
	}
	r, err := discover(ctx, w.Path)
	var given map[string]string
	sums, _ := os.ReadFile(filepath.Join(r.Dir, givenFile)) // Without it, each counts as new.
	_ = json.Unmarshal(sums, &given)
	return slices.DeleteFunc(paths, func(path string) bool {
		sum := sumOf(w.Path, path)
		return sum != "" && (sum == given[path] || sum == sumOf(w.From, path))
	}), err
}

// Writable lists what a sandboxed program has to write in order to work and commit here,
// from whichever of the worktree's directories it starts in. It leaves out the hooks, the
// config and every branch that is not parley's; see SandboxCanCommit.
func (w Worktree) Writable(ctx context.Context) ([]string, error) {
	r, err := discover(ctx, w.Path)
	if err != nil {
		return nil, err
	}
	// The name comes from the hub, which a sandboxed agent can write.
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

// Remove deletes the worktree, whatever is in it, and its branch unless that has
// commits that are not merged.
func (w Worktree) Remove(ctx context.Context) (keptBranch bool, err error) {
	r, err := discover(ctx, w.From)
	if err != nil {
		if r, err = discover(ctx, filepath.Dir(w.Path)); err != nil {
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
	_, checkedOut := r.Run(ctx, "branch", "-D", "--", w.Branch)
	return checkedOut != nil, nil
}
