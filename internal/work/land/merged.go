package land

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/parley/parley/internal/text"
)

// maxLookBack is how many of the target's changes to a file are searched for a branch's work.
const maxLookBack = 30

// standing is how a candidate's work relates to the target.
type standing int

const (
	// isNew work merges cleanly, and changes the target.
	isNew standing = iota
	conflicts
	isUnrelated
	// isMerged work has been put on the target, by any means.
	isMerged
	// isReverted work was merged, and has been taken off again.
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
	// tree and changes are what merging it alone would give, if it is new.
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
	isStacked, err := t.contains(ctx, c.Commit, c.Base)
	if err != nil || !isStacked {
		return false, err
	}
	isBaseOnTarget, err := t.contains(ctx, tip, c.Base)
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
	if len(w.changes) > 0 {
		return t.unlessOnceHeld(ctx, tip, commit, w)
	}
	base, err := t.Repo.Run(ctx, "merge-base", tip, commit)
	if err != nil {
		return work{}, err
	}
	own, err := t.changes(ctx, base, commit)
	if err != nil || len(own) == 0 {
		return work{standing: isEmpty}, err
	}
	// A squash may have had both this work and a later commit that takes it back.
	hasNone, err := t.hasApplied(ctx, tip, span{start: commit, end: base})
	if hasNone {
		return work{standing: isReverted, files: pathsOf(own)}, err
	}
	return work{standing: isMerged, files: pathsOf(own)}, err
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
		isHeld, err := t.addsNothing(ctx, later.parents[0], commit, w.squashed)
		if err != nil || isHeld {
			return later.parents[0], err
		}
	}
	return "", nil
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

// makesCommit matches the entries of a reflog for the commands that make a commit of new work.
var makesCommit = text.Pattern(`^(commit|cherry-pick|revert|am)\b`)

// finishesRebase matches the entry for a rebase, and its new base.
var finishesRebase = text.Pattern(`\(finish\): \S+ onto ([0-9a-f]+)$`)

// readReflog lists, newest first, the commits that were made on a candidate's branch, and not only
// brought into it by a merge or a reset.
func (t *Target) readReflog(ctx context.Context, c Candidate) ([]string, error) {
	entries, err := t.log(ctx, "%gs", "--ignore-missing", "--walk-reflogs", branchPrefix+c.Branch, "--")
	if err != nil {
		return nil, err
	}
	var made []string
	for _, entry := range entries {
		if entry.id == c.Base && c.Branch == t.Branch {
			break
		}
		if makesCommit().MatchString(entry.detail) {
			made = append(made, entry.id)
		} else if rebase := finishesRebase().FindStringSubmatch(entry.detail); rebase != nil {
			rebased, err := t.Repo.Run(ctx, "rev-list", "--ignore-missing", rebase[1]+".."+entry.id, "--")
			if err != nil {
				return nil, err
			}
			made = append(made, strings.Fields(rebased)...)
		}
	}
	return made, nil
}

// commitsMadeOn lists, newest first, the commits that a candidate has had as its own since its Base.
func (t *Target) commitsMadeOn(ctx context.Context, c Candidate) ([]string, error) {
	made, err := t.readReflog(ctx, c)
	if err != nil {
		return nil, err
	}
	if c.Known != "" {
		made = append(made, c.Known)
	}
	if len(made) == 0 {
		return nil, nil
	}
	// Both the reflog and Known may name a commit that has since been collected as garbage.
	args := []string{"rev-list", "--ignore-missing", "--stdin"}
	revisions := slices.Clone(made)
	if c.Base == "" {
		args = append(args, "--no-walk")
	} else {
		revisions = append(revisions, "^"+c.Base)
	}
	afterBase, err := t.Repo.Feed(ctx, strings.NewReader(strings.Join(revisions, "\n")+"\n"), args...)
	return slices.DeleteFunc(union(made), func(id string) bool { return !strings.Contains(afterBase, id) }), err
}

// findEarlierWork says what has become of the commits that a branch once had as its own.
func (t *Target) findEarlierWork(ctx context.Context, tip, base string, made []string) (work, error) {
	if len(made) == 0 {
		return work{standing: isEmpty}, nil
	}
	unmerged, err := t.Repo.Feed(ctx, strings.NewReader(strings.Join(made, "\n")+"\n^"+tip+"\n"), "rev-list", "--stdin")
	if err != nil {
		return work{}, err
	}
	onTarget := slices.DeleteFunc(slices.Clone(made), func(id string) bool { return strings.Contains(unmerged, id) })
	if len(onTarget) > 0 {
		return t.findNetEffect(ctx, tip, base, onTarget)
	}
	// They may have been squashed onto the target, before the branch was reset to it.
	w, err := t.compare(ctx, tip, made[0])
	if err != nil || w.standing != isMerged {
		return work{standing: isEmpty}, err
	}
	return w, nil
}

// findNetEffect looks at the files of commits that are in the target's history, newest first.
func (t *Target) findNetEffect(ctx context.Context, tip, base string, commits []string) (work, error) {
	touched, err := t.Repo.Feed(ctx, strings.NewReader(strings.Join(commits, "\n")+"\n"),
		"diff-tree", "--stdin", "--no-commit-id", "-r", "-z", "--name-only", "--no-renames")
	if err != nil {
		return work{}, err
	}
	isTouched := setOf(strings.Split(touched, "\x00"))
	start, err := t.Repo.Resolve(ctx, cmp.Or(base, commits[len(commits)-1]+"^"))
	if err != nil { // The first commit of all is nobody's change.
		return work{standing: isEmpty}, context.Cause(ctx)
	}
	start, err = t.lastCatchUp(ctx, start, commits)
	if err != nil {
		return work{}, err
	}
	changed, err := t.changes(ctx, start, commits[0])
	if err != nil {
		return work{}, err
	}
	files := slices.DeleteFunc(pathsOf(changed), func(path string) bool { return !isTouched[path] })
	if len(files) == 0 {
		return work{standing: isEmpty}, nil
	}
	own := span{start: start, end: commits[0], others: slices.DeleteFunc(pathsOf(changed), func(path string) bool { return isTouched[path] })}
	return t.findFate(ctx, tip, own.end, own, files)
}

// lastCatchUp gives the last commit of others' that was merged into a branch's own, or else start.
func (t *Target) lastCatchUp(ctx context.Context, start string, commits []string) (string, error) {
	first := commits[len(commits)-1]
	later, err := t.log(ctx, "", "--ancestry-path", "--topo-order", first+".."+commits[0], "--")
	if err != nil {
		return "", err
	}
	hasOwnWork := map[string]bool{first: true}
	for _, e := range later {
		hasOwnWork[e.id] = true
	}
	for _, e := range later {
		if i := slices.IndexFunc(e.parents, func(parent string) bool { return !hasOwnWork[parent] }); i >= 0 {
			return e.parents[i], nil
		}
	}
	return start, nil
}

func setOf(items []string) map[string]bool {
	set := make(map[string]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}
