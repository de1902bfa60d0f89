package land

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/parley/parley/internal/lists"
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
	rewritten := lists.Repeated(touched)
	if len(rewritten) == 0 {
		return nil, nil
	}
	holders, err := t.commitsChanging(ctx, commit, tip, rewritten, "--max-count="+strconv.Itoa(maxLookBack))
	if err != nil || len(holders) == 0 {
		return nil, err
	}
	later, err := t.revList(ctx, []string{commit + ".." + tip})
	if err != nil {
		return nil, err
	}
	search := removalSearch{Target: t, tip: tip, commit: commit, work: w, holders: holders}
	search.touchedOnTarget, err = t.filesTouchedBy(ctx, later)
	if err != nil {
		return nil, err
	}
	for _, earlier := range w.commits[1:] {
		if slices.Contains(w.squashed, earlier.id) {
			break
		}
		lost, err := search.lostSince(ctx, earlier.id)
		if err != nil || len(lost) > 0 {
			return lost, err
		}
	}
	return nil, nil
}

// removalSearch is one call of findLostRemovals.
type removalSearch struct {
	*Target
	tip, commit string
	work        work
	// holders are the target's commits that may have an earlier state of the branch.
	holders         []string
	touchedOnTarget []string
}

// lostSince gives the files that would come out differently if the branch had been merged at an
// earlier commit. It gives none unless the target got all of that commit's work, and has not undone it.
func (s removalSearch) lostSince(ctx context.Context, earlier string) ([]string, error) {
	files, err := s.Repo.ChangedSince(ctx, s.tip, earlier)
	if mayBeHeld := len(files) > 0 && len(lists.Without(files, s.touchedOnTarget)) == 0; err != nil || !mayBeHeld {
		return nil, err
	}
	holder, err := s.firstToHold(ctx, s.holders, earlier)
	if err != nil || holder == "" {
		return nil, err
	}
	start, err := s.Repo.Run(ctx, "merge-base", holder, earlier)
	if err != nil {
		return nil, err
	}
	isUndone, err := s.isUndone(ctx, s.tip, holder, span{start: start, end: earlier})
	if err != nil || isUndone {
		return nil, err
	}
	merged, err := s.mergeAfter(ctx, s.tip, s.commit, append([]string{earlier}, s.work.squashed...))
	if err != nil {
		return nil, err
	}
	changed, err := s.changes(ctx, s.work.tree, merged.tree)
	return lists.Union(pathsOf(changed), merged.conflicts), err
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
