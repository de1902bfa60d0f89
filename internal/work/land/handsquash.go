package land

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

// findLostRemovals gives the files in which a clean merge would lose one of a branch's changes. That
// happens if someone has squashed or cherry-picked an earlier part of the branch onto the target, and
// the branch has since taken some of it back: from where the two parted, git sees no change there.
func (t *Target) findLostRemovals(ctx context.Context, tip, commit string, w work) ([]string, error) {
	if len(w.commits) < 2 || w.follows(tip) {
		return nil, nil
	}
	touched, err := t.filesTouchedBy(ctx, idsOf(w.commits))
	if err != nil {
		return nil, err
	}
	rewritten := repeated(touched)
	if len(rewritten) == 0 {
		return nil, nil
	}
	holders, err := t.commitsChanging(ctx, commit, tip, rewritten, "--max-count="+strconv.Itoa(maxLookBack))
	if err != nil || len(holders) == 0 {
		return nil, err
	}
	part, err := t.findHeldPart(ctx, tip, holders, w)
	if err != nil || part == "" {
		return nil, err
	}
	merged, err := t.mergeAfter(ctx, tip, commit, append([]string{part}, w.squashed...))
	if err != nil {
		return nil, err
	}
	changed, err := t.changes(ctx, w.tree, merged.tree)
	return union(pathsOf(changed), merged.conflicts), err
}

// findHeldPart gives the last of a branch's earlier commits whose whole work one of the holders had,
// and the target has not undone.
func (t *Target) findHeldPart(ctx context.Context, tip string, holders []string, w work) (string, error) {
	for _, part := range w.commits[1:] {
		if slices.Contains(w.squashed, part.id) {
			break
		}
		holder, err := t.firstToHold(ctx, holders, part.id)
		if err != nil {
			return "", err
		}
		if holder == "" {
			continue
		}
		start, err := t.Repo.Run(ctx, "merge-base", holder, part.id)
		if err != nil {
			return "", err
		}
		isUndone, err := t.isUndone(ctx, tip, holder, span{start: start, end: part.id})
		if err != nil || !isUndone {
			return part.id, err
		}
	}
	return "", nil
}

func (t *Target) firstToHold(ctx context.Context, holders []string, commit string) (string, error) {
	for _, holder := range holders {
		isHeld, err := t.addsNothing(ctx, holder, commit, nil)
		if err != nil || isHeld {
			return holder, err
		}
	}
	return "", nil
}

// filesTouchedBy lists a file once for each of the commits that changes it. Merges change none.
func (t *Target) filesTouchedBy(ctx context.Context, commits []string) ([]string, error) {
	output, err := t.Repo.Feed(ctx, lines(commits), "diff-tree", "--stdin", "--no-commit-id", "-r", "-z", "--name-only", "--no-renames")
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 }), err
}
