package land

import (
	"context"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
)

// Diff is a candidate's work, as git shows it. It is not yet safe for a terminal.
type Diff struct {
	Branch string `json:"branch"`
	Onto   string `json:"onto"`
	// Base is the merge base, and SHA the candidate's commit.
	Base string `json:"base"`
	SHA  string `json:"sha"`
	// Committed is what would land.
	Committed string `json:"diff"`
	// Uncommitted is what else is in the worker's worktree, which would not.
	Uncommitted string `json:"uncommitted"`
}

// Diff shows a candidate's work.
func (t *Target) Diff(ctx context.Context, c Candidate, options git.DiffOptions) (Diff, error) {
	base, err := t.Repo.Run(ctx, "merge-base", branchPrefix+t.Branch, c.Commit)
	if ctx.Err() != nil {
		return Diff{}, context.Cause(ctx)
	}
	if err != nil {
		return Diff{}, fault.New(fault.Refused, "%s shares no history with %s", c.Branch, t.Branch)
	}
	diff := Diff{Branch: c.Branch, Onto: t.Branch, Base: base, SHA: c.Commit}
	diff.Committed, err = t.Repo.Diff(ctx, options, base, c.Commit)
	if err != nil || !t.Covers(c.Worker) || !c.Worker.Worktree.Exists() {
		return diff, err
	}
	diff.Uncommitted, err = c.Worker.Worktree.DiffUncommitted(ctx, options)
	return diff, err
}
