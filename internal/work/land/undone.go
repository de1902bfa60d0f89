package land

import (
	"context"
	"slices"
	"strings"

	"github.com/parley/parley/internal/lists"
)

// span is the difference between two commits.
type span struct {
	start, end string
	// others are files that differ through someone else's work, and do not count.
	others []string
}

func (s span) reversed() span { return span{start: s.end, end: s.start, others: s.others} }

// findFate says what has become of work that the target had at the commit holder.
func (t *Target) findFate(ctx context.Context, tip, holder string, own span, files []string) (work, error) {
	isUndone, err := t.isUndone(ctx, tip, holder, own)
	if err != nil || isUndone {
		return work{standing: isReverted, files: files}, err
	}
	reverted, err := t.findRevertedFiles(ctx, tip, holder, own)
	if err != nil || len(reverted) == 0 {
		return work{standing: isMerged, files: files}, err
	}
	// What was gone when the work reached the target was tidied away by a branch stacked on it.
	arrival, err := t.findArrival(ctx, tip, holder)
	if err != nil {
		return work{}, err
	}
	tidied, _, err := t.apply(ctx, arrival, own)
	reverted = lists.Without(reverted, tidied)
	if len(reverted) > 0 {
		return work{standing: isReverted, files: reverted}, err
	}
	return work{standing: isMerged, files: files}, err
}

// findArrival gives the first tip of the target that had a commit, or else that commit.
func (t *Target) findArrival(ctx context.Context, tip, commit string) (string, error) {
	tips, err := t.formerTips(ctx)
	if err != nil {
		return "", err
	}
	later, err := t.revList(ctx, []string{commit + ".." + tip}, "--ancestry-path")
	holders := lists.Among(tips, append(later, commit))
	if len(holders) == 0 || len(holders) == len(tips) { // The reflog begins too late to tell.
		return commit, err
	}
	return holders[len(holders)-1], err
}

// isUndone goes by the target's last commit since holder that has either all of the work or none
// of it. One that has changed the same lines again tells nothing.
func (t *Target) isUndone(ctx context.Context, tip, holder string, own span) (bool, error) {
	_, later, err := t.laterChanges(ctx, tip, holder, own)
	if err != nil {
		return false, err
	}
	for _, commit := range later {
		hasAll, err := t.hasApplied(ctx, commit, own)
		if err != nil || hasAll {
			return false, err
		}
		hasNone, err := t.hasApplied(ctx, commit, own.reversed())
		if err != nil || hasNone {
			return hasNone, err
		}
	}
	return false, nil
}

// findRevertedFiles gives the files in which the target has put some of the work's lines back as they
// were. It judges each file by the last commit since holder that does not conflict with the work there.
func (t *Target) findRevertedFiles(ctx context.Context, tip, holder string, own span) ([]string, error) {
	undecided, later, err := t.laterChanges(ctx, tip, holder, own)
	if err != nil {
		return nil, err
	}
	var reverted []string
	for _, commit := range later {
		missing, conflicting, err := t.apply(ctx, commit, own)
		if err != nil {
			return nil, err
		}
		reverted = append(reverted, lists.Among(missing, undecided)...)
		undecided = lists.Among(undecided, conflicting)
		if len(undecided) == 0 {
			break
		}
	}
	return reverted, nil
}

// laterChanges gives a span's own files and, newest first, the commits from holder to tip that change any of them.
func (t *Target) laterChanges(ctx context.Context, tip, holder string, own span) (files, commits []string, err error) {
	changed, err := t.changes(ctx, own.start, own.end)
	if err != nil {
		return nil, nil, err
	}
	files = lists.Without(pathsOf(changed), own.others)
	commits, err = t.commitsChanging(ctx, holder, tip, files, "--ancestry-path", "--topo-order")
	return files, commits, err
}

// commitsChanging lists the commits that to has and from lacks, and that change any of the paths.
func (t *Target) commitsChanging(ctx context.Context, from, to string, paths []string, flags ...string) ([]string, error) {
	// git takes no path with a newline as input, and without any it lists every commit.
	if slices.ContainsFunc(paths, func(path string) bool { return strings.Contains(path, "\n") }) {
		paths = nil
	}
	return t.revList(ctx, append([]string{from + ".." + to, "--"}, paths...), flags...)
}

// hasApplied reports whether making a span's changes to a commit would leave that as it is.
func (t *Target) hasApplied(ctx context.Context, commit string, s span) (bool, error) {
	missing, conflicting, err := t.apply(ctx, commit, s)
	return err == nil && len(missing) == 0 && len(conflicting) == 0, err
}

// apply tries a span's changes on a commit. It gives the files that they would change cleanly, and those that conflict.
func (t *Target) apply(ctx context.Context, commit string, s span) (missing, conflicting []string, err error) {
	ours, err := t.graft(ctx, commit, s.start)
	if err != nil {
		return nil, nil, err
	}
	theirs, err := t.graft(ctx, s.end, s.start)
	if err != nil {
		return nil, nil, err
	}
	merged, err := t.merge(ctx, ours, theirs)
	if err != nil {
		return nil, nil, err
	}
	changed, err := t.changes(ctx, commit, merged.tree)
	return lists.Without(pathsOf(changed), slices.Concat(merged.conflicts, s.others)), lists.Without(merged.conflicts, s.others), err
}
