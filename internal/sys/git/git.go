// Package git runs the git program. Nothing passes through a shell, and a path
// is only ever a path.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/parley/parley/internal/fault"
)

// Repo is one checkout.
type Repo struct {
	Root     string
	Dir      string // its own git directory
	Common   string // the one that it shares with its worktrees
	named    bool   // by the caller's GIT_DIR or GIT_WORK_TREE
	asCaller bool   // see AsCaller
	env      []string
}

// With is r with more variables for its commands.
func (r Repo) With(env ...string) Repo {
	r.env = slices.Concat(r.env, env)
	return r
}

// WithIndex is r with an index file of the caller's own.
func (r Repo) WithIndex(path string) Repo { return r.With("GIT_INDEX_FILE=" + path) }

// Command prepares a git command at the root of the checkout.
func (r Repo) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = r.Root
	// Without optional locks, a look never gets in the way of another's commit.
	cmd.Env = slices.Concat(r.baseEnv(), []string{"GIT_OPTIONAL_LOCKS=0"}, r.Location(), r.env)
	// Asked to stop, git removes its lock files. Killed, it leaves them.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd
}

// Run gives a command's output without its last newline.
func (r Repo) Run(ctx context.Context, args ...string) (string, error) {
	return r.Feed(ctx, nil, args...)
}

// Feed is Run with input.
func (r Repo) Feed(ctx context.Context, input io.Reader, args ...string) (string, error) {
	cmd := r.Command(ctx, args...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = input, &stderr
	out, err := cmd.Output()
	if said := strings.TrimSpace(stderr.String()); err != nil && said != "" {
		err = fmt.Errorf("git %s: %s", args[0], said)
	} else if err != nil {
		err = fmt.Errorf("git %s: %w", args[0], err)
	}
	return strings.TrimSuffix(string(out), "\n"), err
}

// List runs a command that was given -z, and splits its output.
func (r Repo) List(ctx context.Context, args ...string) ([]string, error) {
	out, err := r.Run(ctx, args...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

// Paths is input for a command that was given -z.
func Paths(paths []string) io.Reader {
	var b bytes.Buffer
	for _, path := range paths {
		b.WriteString(path + "\x00")
	}
	return &b
}

// Resolve gives the commit that a revision names.
func (r Repo) Resolve(ctx context.Context, revision string) (string, error) {
	sha, err := r.Run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	if err != nil {
		return "", fault.New(fault.NotFound, "%q names no commit in %s", revision, r.Root)
	}
	return sha, nil
}

// Submodule is a repository inside a checkout, and the commit that the index has for it.
type Submodule struct{ Path, Commit string }

// Submodules lists those that are checked out.
func (r Repo) Submodules(ctx context.Context) (present []Submodule, err error) {
	entries, err := r.List(ctx, "ls-files", "-z", "--stage")
	for _, entry := range entries {
		if facts, path, _ := strings.Cut(entry, "\t"); strings.HasPrefix(facts, "160000") {
			if _, absent := os.Lstat(filepath.Join(r.Root, path, ".git")); absent == nil {
				present = append(present, Submodule{path, strings.Fields(facts)[1]})
			}
		}
	}
	return present, err
}

// Scratch is r with a private copy of its index, in dir. The copy keeps the
// index's record of which files are unchanged, and the time that goes with it.
func (r Repo) Scratch(dir string) (Repo, error) {
	from, to := filepath.Join(r.Dir, "index"), filepath.Join(dir, "index")
	// git replaces an index and never rewrites one, so a link will do.
	if err := os.Link(from, to); err == nil || errors.Is(err, os.ErrNotExist) {
		return r.WithIndex(to), nil
	}
	return r.WithIndex(to), CopyFile(from, to)
}

// CopyFile copies a file or a symlink, with its mode and time, making the
// directories that it needs.
func CopyFile(from, to string) error {
	info, err := os.Lstat(from)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(to), 0o777)
	}
	if err != nil {
		return err
	}
	if target, err := os.Readlink(from); err == nil {
		return os.Symlink(target, to)
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Close(), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

// EmptyTree names the tree that a first commit is compared with.
func (r Repo) EmptyTree(ctx context.Context) (string, error) {
	return r.Run(ctx, "hash-object", "-t", "tree", "--stdin")
}
