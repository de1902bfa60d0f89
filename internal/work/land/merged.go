package land

import (
	"context"
	"errors"
	"slices"
	"strconv"
)

// maxLookBack is how many of the target's changes to a file are searched for a branch's work.
const maxLookBack = 30

// standing is how a candidate's work relates to the target.
type standing int

const (
	// isNew work merges cleanly, and changes the target.
	isNew standing = iota
	conflicts
	// losesRemovals work merges cleanly, but the result would still have something that it has removed.
	losesRemovals
	isUnrelated
	// isMerged work has been put on the target, by any means.
	isMerged
	// isReverted work was merged, and all or some of it has been taken off again.
	isReverted
	isEmpty
)

// work is a candidate as seen from one tip of the target.
type work struct {
	standing standing
	// commits are those that the target lacks, each with its message.
	commits []logEntry
	// squashed are the commits, squashed onto the target, that have some of them in their history.
	squashed []string
	// tree and changes are what merging it alone would give, if it merges cleanly.
	tree    string
	changes []change
	// files are those that it changes or, if it conflicts, those that do.
	files []string
}

// follows reports whether the work is built on a commit, which is the target's tip or a later one.
func (w work) follows(commit string) bool {
	return slices.ContainsFunc(w.commits, func(e logEntry) bool { return slices.Contains(e.parents, commit) })
}

// continues reports whether a commit is on the first-parent chain of the work's last one, so that
// a fast-forward keeps the target's own line of history.
func (w work) continues(commit, last string) bool {
	firstParent := map[string]string{}
	for _, e := range w.commits {
		if len(e.parents) > 0 {
			firstParent[e.id] = e.parents[0]
		}
	}
	for last != "" && last != commit {
		last = firstParent[last]
	}
	return last == commit
}

// Holds reports whether a candidate's own work is already on the target.
func (t *Target) Holds(ctx context.Context, c Candidate) (bool, error) {
	if c.Commit == c.Base && c.Known == "" {
		return false, nil
	}
	tip, err := t.Tip(ctx)
	if err != nil {
		return false, err
	}
	w, err := t.findWork(ctx, tip, c)
	return w.standing == isMerged, err
}

// findWork goes by content and not only by history, which a squash or a rebase does not keep.
func (t *Target) findWork(ctx context.Context, tip string, c Candidate) (work, error) {
	isBorrowed, err := t.hasOnlyItsBase(ctx, tip, c)
	if err != nil || isBorrowed {
		return work{standing: isEmpty}, err
	}
	w, err := t.compare(ctx, tip, c.Commit)
	if err != nil || w.standing != isEmpty {
		return w, err
	}
	// The branch has nothing that the target lacks. Either its work has landed, or it never had any.
	made, err := t.commitsMadeOn(ctx, c)
	if err != nil {
		return work{}, err
	}
	logged, err := t.readReflog(ctx, c)
	if err != nil {
		return work{}, err
	}
	if c.Known == "" || slices.Contains(logged, c.Known) { // The reflog shows where the work began, which a rebase moves past the base.
		return t.findEarlierWork(ctx, tip, "", made)
	}
	return t.findEarlierWork(ctx, tip, c.Base, made)
}

// hasOnlyItsBase reports whether a candidate began on commits that the target lacks, and has added none.
func (t *Target) hasOnlyItsBase(ctx context.Context, tip string, c Candidate) (bool, error) {
	if c.Base == "" || c.Known != "" {
		return false, nil
	}
	own, err := t.Repo.Run(ctx, "rev-list", "--ignore-missing", "--no-merges", "--max-count=1", c.Commit, "^"+c.Base, "^"+tip, "--")
	if err != nil || own != "" {
		return false, err
	}
	isStacked, err := t.Repo.Contains(ctx, c.Commit, c.Base)
	if err != nil || !isStacked {
		return false, err
	}
	isBaseOnTarget, err := t.Repo.Contains(ctx, tip, c.Base)
	if err != nil || isBaseOnTarget {
		return false, err
	}
	made, err := t.commitsMadeOn(ctx, c) // A merge that had to be resolved is work.
	return !slices.Contains(made, c.Commit), err
}

// compare gives isEmpty for a commit that has no changes of its own since it parted from the tip.
func (t *Target) compare(ctx context.Context, tip, commit string) (work, error) {
	commits, err := t.log(ctx, "%B", "--end-of-options", tip+".."+commit, "--")
	if err != nil || len(commits) == 0 {
		return work{standing: isEmpty}, err
	}
	w := work{commits: commits}
	w.squashed, err = t.findSquashed(ctx, tip, commit, commits)
	if err != nil {
		return work{}, err
	}
	merged, err := t.mergeAfter(ctx, tip, commit, w.squashed)
	if errors.Is(err, errUnrelated) {
		return work{standing: isUnrelated}, nil
	}
	if err != nil {
		return work{}, err
	}
	if !merged.isClean {
		w.standing = conflicts
		w.files = merged.conflicts
		return t.unlessOnceHeld(ctx, tip, commit, w)
	}
	w.tree = merged.tree
	w.changes, err = t.changes(ctx, tip, merged.tree)
	if err != nil {
		return work{}, err
	}
	w.files = pathsOf(w.changes)
	lost, err := t.findLostRemovals(ctx, tip, commit, w)
	if err != nil {
		return work{}, err
	}
	if len(lost) > 0 {
		w.standing = losesRemovals
		w.files = lost
	}
	if len(w.files) > 0 {
		return t.unlessOnceHeld(ctx, tip, commit, w)
	}
	return t.judgeRedundant(ctx, tip, commit, w.squashed)
}

// judgeRedundant is compare for a commit whose merge would change nothing.
func (t *Target) judgeRedundant(ctx context.Context, tip, commit string, squashed []string) (work, error) {
	base, err := t.Repo.Run(ctx, "merge-base", tip, commit)
	if err != nil {
		return work{}, err
	}
	changed, err := t.changes(ctx, base, commit)
	if err != nil || len(changed) == 0 {
		return work{standing: isEmpty}, err
	}
	own := span{start: base, end: commit}
	// A squash may have had both this work and a later commit that takes it back.
	hasNone, err := t.hasApplied(ctx, tip, own.reversed())
	if err != nil || hasNone {
		return work{standing: isReverted, files: pathsOf(changed)}, err
	}
	for _, other := range squashed { // If it took back only a part, that was the stack's own tidying.
		later, err := t.Repo.ChangedSince(ctx, commit, other)
		if err != nil {
			return work{}, err
		}
		own.others = append(own.others, later...)
	}
	reverted, err := t.findRevertedFiles(ctx, tip, base, own)
	if len(reverted) > 0 {
		return work{standing: isReverted, files: reverted}, err
	}
	return work{standing: isMerged, files: pathsOf(changed)}, err
}

// unlessOnceHeld gives w another standing if the target has had all of the commit's work.
func (t *Target) unlessOnceHeld(ctx context.Context, tip, commit string, w work) (work, error) {
	if len(w.files) == 0 || w.follows(tip) {
		return w, nil
	}
	holder, err := t.findHolder(ctx, tip, commit, w)
	if err != nil || holder == "" {
		return w, err
	}
	if w.standing == isNew { // Merging it again would put something back.
		return work{standing: isReverted, files: w.files}, nil
	}
	start, err := t.Repo.Run(ctx, "merge-base", tip, commit)
	if err != nil {
		return work{}, err
	}
	return t.findFate(ctx, tip, holder, span{start: start, end: commit}, w.files)
}

// findHolder gives a commit of the target that had all of another's work, if it finds one. Each
// of w's files has then been changed on the target since, so the history of one is enough.
func (t *Target) findHolder(ctx context.Context, tip, commit string, w work) (string, error) {
	since, err := t.log(ctx, "%B", "--max-count="+strconv.Itoa(maxLookBack), commit+".."+tip, "--", w.files[0])
	if err != nil {
		return "", err
	}
	for i, later := range since {
		if later.brings(commit) {
			return later.id, nil
		}
		if slices.ContainsFunc(w.squashed, later.brings) { // Before it, the target lacked the earlier work.
			break
		}
		if hasEarlierChange := i < len(since)-1; !hasEarlierChange || len(later.parents) == 0 {
			continue
		}
		isHeld, err := t.hasAllOf(ctx, later.parents[0], commit, w)
		if err != nil || isHeld {
			return later.parents[0], err
		}
	}
	return "", nil
}

// hasAllOf reports whether holder has all of a commit's work, and none of what that has removed again.
func (t *Target) hasAllOf(ctx context.Context, holder, commit string, w work) (bool, error) {
	isHeld, err := t.addsNothing(ctx, holder, commit, w.squashed)
	if err != nil || !isHeld {
		return false, err
	}
	w.tree = holder
	lost, err := t.findLostRemovals(ctx, holder, commit, w)
	return len(lost) == 0, err
}

// addsNothing reports whether merging a commit onto another would leave that as it is.
func (t *Target) addsNothing(ctx context.Context, onto, commit string, squashed []string) (bool, error) {
	merged, err := t.mergeAfter(ctx, onto, commit, squashed)
	if errors.Is(err, errUnrelated) {
		return false, nil
	}
	if err != nil || !merged.isClean {
		return false, err
	}
	tree, err := t.treeOf(ctx, onto)
	return merged.tree == tree, err
}
