package land

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/parley/parley/internal/text"

	"github.com/parley/parley/internal/lists"
)

// makesCommit matches the entries of a reflog for the commands that make a commit of new work.
var makesCommit = text.Pattern(`^(commit|cherry-pick|revert|am)\b`)

// finishesRebase matches the entry for a rebase, and its new base.
var finishesRebase = text.Pattern(`\(finish\): \S+ onto ([0-9a-f]+)$`)

// readReflog commands, newest first, the commits that were made on a candidate's branch, and not only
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

// commitsMadeOn commands, newest first, the commits that a candidate has had as its own since its Base.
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
	if c.Base == "" {
		existing, err := t.revList(ctx, made, "--no-walk")
		return lists.Among(lists.Union(made), existing), err
	}
	afterBase, err := t.revList(ctx, append([]string{"^" + c.Base}, made...))
	return lists.Among(lists.Union(made), afterBase), err
}

// findEarlierWork says what has become of the commits that a branch once had as its own.
func (t *Target) findEarlierWork(ctx context.Context, tip, base string, made []string) (work, error) {
	if len(made) == 0 {
		return work{standing: isEmpty}, nil
	}
	unmerged, err := t.revList(ctx, append([]string{"^" + tip}, made...))
	if err != nil {
		return work{}, err
	}
	onTarget := lists.Without(made, unmerged)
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
	touched, err := t.filesTouchedBy(ctx, commits)
	if err != nil {
		return work{}, err
	}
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
	files := lists.Among(pathsOf(changed), touched)
	if len(files) == 0 {
		return work{standing: isEmpty}, nil
	}
	own := span{start: start, end: commits[0], others: lists.Without(pathsOf(changed), touched)}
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
