package land

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/lists"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/gate"
)

// formerTips lists the commits that the target's reflog has.
func (t *Target) formerTips(ctx context.Context) ([]string, error) {
	output, err := t.Repo.Run(ctx, "rev-list", "--walk-reflogs", branchPrefix+t.Branch, "--")
	return strings.Fields(output), err
}

// findRemovedCommits gives the commits that the target has had, and has lost to a reset, an amend or a rebase.
func (l *landing) findRemovedCommits(ctx context.Context) (map[string]bool, error) {
	logged, err := l.formerTips(ctx)
	if err != nil {
		return nil, err
	}
	l.seenTips = append(l.seenTips, l.settings.Tip)
	revisions := slices.Concat(logged, l.seenTips, []string{"^" + l.settings.Tip})
	for _, it := range l.items {
		if it.BeganOnTarget && it.Base != "" {
			revisions = append(revisions, it.Base)
		}
	}
	removed, err := l.revList(ctx, revisions)
	return lists.Set(removed), err
}

// refuseRemovedCommits gives a result for work that would bring such commits back, unless they were
// made on its own branch: to name that is to ask for them.
func (l *landing) refuseRemovedCommits(ctx context.Context, it *item) (Result, error) {
	carried := slices.DeleteFunc(slices.Clone(it.work.commits), func(e logEntry) bool { return !l.removed[e.id] })
	if len(carried) == 0 {
		return Result{}, nil
	}
	made, err := l.readReflog(ctx, it.Candidate)
	if err != nil {
		return Result{}, err
	}
	isOwn := lists.Set(made)
	foreign := slices.IndexFunc(carried, func(e logEntry) bool { return !isOwn[e.id] && len(e.parents) < 2 })
	if foreign < 0 {
		return Result{}, nil
	}
	result := Result{Status: Failed}
	rebase := []string{"git", "rebase", "--interactive", l.Branch, it.Branch}
	hasOwn := slices.ContainsFunc(carried, func(e logEntry) bool { return isOwn[e.id] })
	if heads := headsOf(carried); len(heads) == 1 && !hasOwn {
		result.RemovedCommit = heads[0]
		rebase = []string{"git", "rebase", "--onto", l.Branch, heads[0], it.Branch}
	}
	result.Reason = fmt.Sprintf("it would bring back %.12s, which was reset or rebased off %s; take that out of the branch with: %s",
		carried[foreign].id, l.Branch, text.Command(rebase))
	if isUsersOwn := it.Worker.ID == 0 && it.Task == ""; isUsersOwn { // They may have moved the commits there.
		result.Reason += "; or, to keep it: " + text.Command([]string{"git", "rebase", "--force-rebase", l.Branch, it.Branch})
	}
	return result, nil
}

// Rebase moves a worker's own commits onto the target, from a commit that the target no longer has,
// and gives its branch's new tip. git rebase would drop whatever was changed in a merge, so work
// that has one is moved as a single commit.
func (t *Target) Rebase(ctx context.Context, c Candidate, removed string) (string, error) {
	tip, err := t.Tip(ctx)
	if err != nil {
		return "", err
	}
	own, err := t.log(ctx, "%B", c.Commit, "^"+removed, "^"+tip, "--")
	if err != nil {
		return "", err
	}
	if !slices.ContainsFunc(own, func(e logEntry) bool { return len(e.parents) > 1 }) {
		return c.Worker.Worktree.Rebase(ctx, removed, tip)
	}
	merged, err := t.mergeAfter(ctx, tip, c.Commit, []string{removed})
	if err != nil {
		return "", err
	}
	if !merged.isClean {
		return "", fault.New(fault.Conflict, "without that, it conflicts in %s", gate.Names(merged.conflicts))
	}
	paragraphs := squashParagraphs(text.Line(c.Title, maxSubject), &item{Candidate: c, work: work{commits: own}})
	squash, err := (&landing{Target: t}).commitTree(ctx, merged.tree, strings.Join(paragraphs, "\n\n")+"\n", tip)
	if err != nil {
		return "", err
	}
	return c.Worker.Worktree.Rebase(ctx, c.Commit, squash) // There is nothing to replay.
}

// headsOf gives those of the commits that are the parent of no other.
func headsOf(commits []logEntry) []string {
	var parents []string
	for _, e := range commits {
		parents = append(parents, e.parents...)
	}
	return lists.Without(idsOf(commits), parents)
}
