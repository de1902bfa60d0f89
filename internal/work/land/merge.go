package land

import (
	"context"
	"errors"
	"os/exec"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
)

const (
	// landedTrailer names, in a commit that parley makes, the commit whose work it brings.
	landedTrailer = "Parley-Landed"
	// maxSubject is how much of a title is used in a message, in characters.
	maxSubject = 200
)

var errUnrelated = errors.New("it shares no history with the target")

// merge is what git makes of two commits.
type merge struct {
	tree string
	// isClean can be false with no conflicts, as when a directory was renamed in two ways.
	isClean   bool
	conflicts []string
}

// merge touches no checkout and no ref.
func (t *Target) merge(ctx context.Context, onto, commit string) (merge, error) {
	output, err := t.Repo.With("LC_ALL=C").Run(ctx, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", onto, commit)
	fields := strings.FieldsFunc(output, func(r rune) bool { return r == 0 })
	switch {
	case ctx.Err() != nil:
		return merge{}, context.Cause(ctx)
	case wasKilled(err):
		return merge{}, err
	case len(fields) > 0: // git prints a tree, and fails, if there are conflicts.
		return merge{tree: fields[0], isClean: err == nil, conflicts: slices.Compact(fields[1:])}, nil
	case err == nil:
		return merge{}, errors.New("git merge-tree gave no tree")
	case strings.Contains(err.Error(), "unrelated histories"):
		return merge{}, errUnrelated
	case strings.Contains(err.Error(), "usage: git merge-tree"):
		return merge{}, fault.New(fault.Unconfirmed, "landing needs git 2.38 or later")
	}
	return merge{}, err
}

// mergeAfter merges a commit as if those that were squashed had been merged.
func (t *Target) mergeAfter(ctx context.Context, onto, commit string, squashed []string) (merge, error) {
	if len(squashed) == 0 {
		return t.merge(ctx, onto, commit)
	}
	grafted, err := t.graft(ctx, onto, append([]string{onto}, squashed...)...)
	if err != nil {
		return merge{}, err
	}
	return t.merge(ctx, grafted, commit)
}

// graft gives a commit's files other parents, and so chooses the base of a merge. No ref ever has the result.
func (t *Target) graft(ctx context.Context, commit string, parents ...string) (string, error) {
	args := []string{"commit-tree", "-m", "graft", commit + "^{tree}"}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	const date = "@0 +0000" // Asking again then writes no new object.
	return t.Repo.AsParley().With("GIT_AUTHOR_DATE="+date, "GIT_COMMITTER_DATE="+date).Run(ctx, args...)
}

func wasKilled(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && !exit.Exited()
}

func (t *Target) treeOf(ctx context.Context, commit string) (string, error) {
	return t.Repo.Run(ctx, "rev-parse", "--verify", "--end-of-options", commit+"^{tree}")
}
