package git

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/parley/parley/internal/fault"
)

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

// gitDir is the directory that the worktree's .git file names.
func (w Worktree) gitDir() (string, error) {
	content, err := os.ReadFile(filepath.Join(w.Path, ".git"))
	if err != nil {
		return "", err
	}
	dir := strings.TrimSpace(strings.TrimPrefix(string(content), "gitdir:"))
	if filepath.IsAbs(dir) {
		return dir, nil
	}
	return filepath.Join(w.Path, dir), nil
}

// Standing asks git about the worktree, and looks into no repository inside it.
func (w Worktree) Standing(ctx context.Context) (Standing, error) { return w.standing(ctx, "dirty") }

func (w Worktree) standing(ctx context.Context, ignoreInSubmodules string) (Standing, error) {
	s := Standing{Path: w.Path, Branch: w.Branch}
	// Without its .git file it would pass for part of the checkout around it.
	gitDir, err := w.gitDir()
	if err != nil {
		return s, err
	}
	r := w.repo()
	r.Dir = gitDir
	r.Common = w.Common
	lines, err := r.WithCryptFilters(ctx).List(ctx, "status", "--porcelain=v2", "--branch", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules="+ignoreInSubmodules)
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

// Fingerprint changes with whatever is done in the worktree, to ignored files and inner
// repositories too. If that cannot be told, no two are the same.
func (w Worktree) Fingerprint(ctx context.Context) string {
	if w.IsZero() {
		return ""
	}
	head, err := w.repo().Resolve(ctx, "HEAD")
	sum := fnv.New128a()
	unread := filepath.WalkDir(w.Path, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			fmt.Fprintln(sum, path, info.Mode(), info.Size(), info.ModTime().UnixNano())
		}
		return err
	})
	if err != nil || unread != nil {
		return rand.Text()
	}
	return fmt.Sprintf("%s %x", head, sum.Sum(nil))
}

// Ignored lists what git ignores in the worktree, other than the files that it was given.
func (w Worktree) Ignored(ctx context.Context) []string {
	paths, _ := w.repo().List(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory") // It is only for telling.
	included, _ := w.included(ctx, w.Path)
	return slices.DeleteFunc(paths, func(path string) bool {
		_, given := slices.BinarySearch(included, path)
		return given
	})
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
	nested, unlisted := w.repo().Submodules(ctx)
	for _, s := range nested {
		// Its objects go with the worktree, whatever the commits here say of them.
		if local, err := (Repo{Root: filepath.Join(w.Path, s.Path)}).Run(ctx, "rev-list", "-1", "HEAD", "--branches", "--not", "--remotes"); local != "" || err != nil {
			edited = append(edited, "the commits in "+s.Path)
		}
	}
	return append(s.changed, edited...), errors.Join(err, unlisted)
}

// Rescue commits everything unsaved to a ref of its own, and gives its name.
func (w Worktree) Rescue(ctx context.Context) (ref string, err error) {
	r, err := discover(ctx, w.Path)
	if err != nil {
		return "", err
	}
	scratch, err := os.MkdirTemp(r.Dir, "parley-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	r = r.With("GIT_AUTHOR_NAME=parley", "GIT_AUTHOR_EMAIL=parley@localhost", "GIT_COMMITTER_NAME=parley", "GIT_COMMITTER_EMAIL=parley@localhost")
	r, err = r.WithCryptFilters(ctx).Scratch(scratch)
	if err != nil {
		return "", err
	}
	staged, conflictErr := r.Run(ctx, "write-tree")
	onDisk, err := w.treeOnDisk(ctx, r)
	if err != nil {
		return "", err
	}
	// What was staged may differ from what is on disk, so each gets a commit.
	type snapshot struct{ tree, message string }
	var snapshots []snapshot
	if conflictErr == nil {
		snapshots = append(snapshots, snapshot{staged, "What was staged in " + w.Branch})
	}
	snapshots = append(snapshots, snapshot{onDisk, "What was unsaved in " + w.Branch})
	tip := "HEAD"
	for _, s := range snapshots {
		if err := w.checkSnapshot(ctx, r, s.tree); err != nil {
			return "", err
		}
		tip, err = r.Run(ctx, "commit-tree", "--no-gpg-sign", "-p", tip, "-m", s.message, s.tree)
		if err != nil {
			return "", err
		}
	}
	ref = "refs/parley/saved/" + filepath.Base(w.Path) + "-" + time.Now().UTC().Format("20060102T150405")
	_, err = r.Run(ctx, "update-ref", ref, tip, "")
	return ref, err
}

// treeOnDisk stores the worktree's files, through r's private index.
func (w Worktree) treeOnDisk(ctx context.Context, r Repo) (string, error) {
	edited, err := w.editedIncluded(ctx)
	if err != nil {
		return "", err
	}
	if _, err := r.Run(ctx, "add", "--all"); err != nil {
		return "", err
	}
	if _, err := r.Feed(ctx, Paths(edited), "update-index", "--add", "-z", "--stdin"); err != nil {
		return "", err
	}
	nested, err := r.Submodules(ctx)
	if err != nil {
		return "", err
	}
	if len(nested) > 0 {
		return "", fault.New(fault.Refused, "%s is a repository of its own, which a commit cannot save", nested[0].Path).
			WithHint("move it out of %s, or close with --keep-worktree", w.Path)
	}
	return r.Run(ctx, "write-tree")
}

// checkSnapshot refuses a tree that has the plaintext of an encrypted file. The attributes
// in HEAD count too, as those on disk may be half edited. It resets r's private index.
func (w Worktree) checkSnapshot(ctx context.Context, r Repo, tree string) error {
	if _, err := r.Run(ctx, "read-tree", "HEAD"); err != nil {
		return err
	}
	for _, checkAttr := range [][]string{{"check-attr"}, {"check-attr", "--cached"}} {
		err := r.checkEncrypted(ctx, "HEAD", tree, checkAttr...)
		if fault.Is(err, fault.Refused) {
			return fault.New(fault.Refused, "%w", err).WithHint("move it out of %s and unstage it, or close with --keep-worktree", w.Path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
