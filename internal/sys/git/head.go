package git

import (
	"context"
	"strings"

	"github.com/parley/parley/internal/fault"
)

// Head is where a checkout stands.
type Head struct {
	// Branch is empty if HEAD is detached.
	Branch string
	Commit string
}

// HeadAt gives the HEAD of the checkout that holds dir. git runs no other program for it.
func HeadAt(ctx context.Context, dir string) (Head, error) {
	out, err := Repo{Root: dir}.Run(ctx, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD")
	if err != nil {
		return Head{}, fault.New(fault.Usage, "%s is not in a git checkout that has a commit: %w", dir, err)
	}
	commit, ref, _ := strings.Cut(out, "\n")
	branch, isAttached := strings.CutPrefix(ref, "refs/heads/")
	if !isAttached {
		branch = ""
	}
	return Head{Branch: branch, Commit: commit}, nil
}

// CurrentBranch is the branch that the worktree is on. It is an error if HEAD is detached. Unlike
// Summary it reads none of the files, so git runs no other program for it.
func (w Worktree) CurrentBranch(ctx context.Context) (string, error) {
	r, err := w.linkedRepo()
	if err != nil {
		return "", err
	}
	ref, err := r.Run(ctx, "symbolic-ref", "--quiet", "HEAD")
	return strings.TrimPrefix(ref, "refs/heads/"), err
}
