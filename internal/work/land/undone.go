package land

import (
	"context"
	"slices"
	"strings"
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
	if isUndone {
		return work{standing: isReverted, files: files}, err
	}
	return work{standing: isMerged, files: files}, err
}

// isUndone goes by the target's last commit since holder that has either all of the work or none
// of it. One that has changed the same lines again tells nothing.
func (t *Target) isUndone(ctx context.Context, tip, holder string, own span) (bool, error) {
	changed, err := t.changes(ctx, own.start, own.end)
	if err != nil {
		return false, err
	}
	isOthers := setOf(own.others)
	later, err := t.commitsChanging(ctx, holder, tip, slices.DeleteFunc(pathsOf(changed), func(path string) bool { return isOthers[path] }))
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

// commitsChanging lists, newest first, the commits on the way from one to another that change any of the paths.
func (t *Target) commitsChanging(ctx context.Context, from, to string, paths []string) ([]string, error) {
	// git takes no path with a newline as input, and without any it lists every commit.
	if slices.ContainsFunc(paths, func(path string) bool { return strings.Contains(path, "\n") }) {
		paths = nil
	}
	input := strings.Join(append([]string{from + ".." + to, "--"}, paths...), "\n") + "\n"
	output, err := t.Repo.Feed(ctx, strings.NewReader(input), "--literal-pathspecs", "rev-list", "--ancestry-path", "--topo-order", "--stdin")
	return strings.Fields(output), err
}

// hasApplied reports whether making a span's changes to a commit would leave that as it is.
func (t *Target) hasApplied(ctx context.Context, commit string, s span) (bool, error) {
	ours, err := t.graft(ctx, commit, s.start)
	if err != nil {
		return false, err
	}
	theirs, err := t.graft(ctx, s.end, s.start)
	if err != nil {
		return false, err
	}
	merged, err := t.merge(ctx, ours, theirs)
	if err != nil {
		return false, err
	}
	changed, err := t.changes(ctx, commit, merged.tree)
	isOthers := setOf(s.others)
	return !slices.ContainsFunc(append(pathsOf(changed), merged.conflicts...), func(path string) bool { return !isOthers[path] }), err
}
