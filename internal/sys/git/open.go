package git

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/parley/parley/internal/fault"
)

// Open finds the checkout that the caller means by dir. That is the one that holds dir,
// unless a person has named another with GIT_DIR or GIT_WORK_TREE. If it is not clear
// which of two is meant, it refuses.
func Open(ctx context.Context, dir string) (Repo, error) {
	found, findErr := discover(ctx, dir)
	if !locationIsNamed() {
		return found, findErr
	}
	named, err := openNamed(ctx)
	if err != nil {
		return Repo{}, err
	}
	hasOwnCheckout := findErr == nil
	if hasOwnCheckout && agree(found, named) {
		return found, nil
	}
	// Under git, GIT_WORK_TREE is relative to a directory that the hook may have left.
	personNamedTree := os.Getenv("GIT_WORK_TREE") != "" && !startedByGit()
	_, relativeErr := named.Relative(dir)
	inNamedTree := relativeErr == nil
	if inNamedTree && (!hasOwnCheckout || personNamedTree) {
		return named, nil
	}
	return Repo{}, twoRepositories(dir, named)
}

// CheckChildDir refuses a directory in which a child, which gets no location variables,
// would find another repository than the one that the caller has named.
func CheckChildDir(ctx context.Context, dir string) error {
	if !locationIsNamed() {
		return nil
	}
	found, err := discover(ctx, dir)
	if err != nil {
		return nil //nolint:nilerr // The child finds no repository, and git tells it so.
	}
	named, err := openNamed(ctx)
	if err != nil {
		return err
	}
	if !agree(found, named) {
		return twoRepositories(dir, named)
	}
	return nil
}

// Relative gives the path of one of the checkout's directories from its root.
func (r Repo) Relative(dir string) (string, error) {
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return "", err
	}
	relative, err := filepath.Rel(r.Root, resolved)
	if err != nil || !filepath.IsLocal(relative) {
		return "", fault.New(fault.Usage, "%s is not in the checkout at %s", dir, r.Root)
	}
	return relative, nil
}

// Location is the variables that git needs to find the checkout. There are none unless
// the caller named it with them.
func (r Repo) Location() []string {
	if !r.named {
		return nil
	}
	return []string{"GIT_DIR=" + r.Dir, "GIT_WORK_TREE=" + r.Root}
}

// discover finds the checkout that holds dir, whatever the environment says.
func discover(ctx context.Context, dir string) (Repo, error) {
	r, err := Repo{Root: dir}.locate(ctx)
	if ctx.Err() != nil {
		return Repo{}, context.Cause(ctx)
	}
	if errors.Is(err, exec.ErrNotFound) {
		return Repo{}, fault.New(fault.Unconfirmed, "git is not installed")
	}
	if err != nil {
		return Repo{}, fault.New(fault.Usage, "%s is not in a git checkout: %w", dir, err)
	}
	return r, nil
}

// locationIsNamed reports whether someone has chosen a repository by variables. GIT_DIR
// alone is no choice in a hook: git sets it for a linked worktree and for a push.
func locationIsNamed() bool {
	if os.Getenv("GIT_WORK_TREE") != "" {
		return true
	}
	return os.Getenv("GIT_DIR") != "" && !startedByGit()
}

// openNamed finds the checkout that the variables name.
func openNamed(ctx context.Context) (Repo, error) {
	if !startedByGit() {
		return openNamedFrom(ctx, "")
	}
	// git gives a hook paths from the checkout's root, which the hook may have left.
	if own, err := discover(ctx, "."); err == nil {
		named, err := openNamedFrom(ctx, own.Root)
		if err == nil && agree(own, named) {
			return named, nil
		}
	}
	return openNamedFrom(ctx, "")
}

// openNamedFrom finds the checkout that git would use in dir, which is this process's own
// directory if it is empty.
func openNamedFrom(ctx context.Context, dir string) (Repo, error) {
	here := Repo{Root: dir}
	for _, name := range []string{"GIT_DIR", "GIT_WORK_TREE"} {
		if value := os.Getenv(name); value != "" {
			here = here.With(name + "=" + value)
		}
	}
	r, err := here.locate(ctx)
	if err != nil {
		return Repo{}, fault.New(fault.Usage, "GIT_DIR and GIT_WORK_TREE name no checkout: %w", err).
			WithHint("correct them, or unset them")
	}
	r.named = true
	return r, nil
}

func (r Repo) locate(ctx context.Context) (Repo, error) {
	out, err := r.Run(ctx, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir")
	if err != nil {
		return Repo{}, err
	}
	paths := strings.Split(out, "\n")
	if len(paths) != 3 {
		return Repo{}, errors.New("git rev-parse did not give three paths")
	}
	return Repo{Root: paths[0], Dir: paths[1], Common: paths[2]}, nil
}

// agree reports whether the variables name the checkout that would be found without them.
func agree(found, named Repo) bool {
	sameTree := found.Root == named.Root || os.Getenv("GIT_WORK_TREE") == ""
	return found.Dir == named.Dir && sameTree
}

func twoRepositories(dir string, named Repo) error {
	const format = "GIT_DIR or GIT_WORK_TREE names the repository %s, which is not the one that git finds from %s"
	return fault.New(fault.Usage, format, named.Dir, dir).
		WithHint("to work in that directory, unset GIT_DIR and GIT_WORK_TREE")
}
