package land

import (
	"context"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/files"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/team/unit"
)

// detached is what git status calls the branch of a checkout that is on none.
const detached = "(detached)"

// Covers reports whether a unit has a worktree of the target's repository, on this machine.
func (t *Target) Covers(u unit.Unit) bool {
	return !u.Worktree.IsZero() && !u.Elsewhere() && files.RealPath(u.Worktree.Common) == files.RealPath(t.Repo.Common)
}

// OfBranch gives a local branch as it is now.
func (t *Target) OfBranch(ctx context.Context, branch string) (Candidate, error) {
	branch = strings.TrimPrefix(branch, branchPrefix)
	// Unlike rev-parse, show-ref takes nothing for a revision, such as main~1.
	commit, err := t.Repo.Run(ctx, "show-ref", "--verify", "--hash", "--", branchPrefix+branch)
	if ctx.Err() != nil {
		return Candidate{}, context.Cause(ctx)
	}
	if err != nil {
		return Candidate{}, fault.New(fault.NotFound, "%s has no branch %q", t.Repo.Root, branch)
	}
	return Candidate{Branch: branch, Commit: commit}, nil
}

// OfUnit gives what a unit has committed, on the branch that its worktree is on or else on the
// one that it was given.
func (t *Target) OfUnit(ctx context.Context, u unit.Unit) (Candidate, error) {
	if u.Worktree.IsZero() {
		return Candidate{}, fault.New(fault.NotFound, "%s has no worktree of its own", u.Handle).
			WithHint("if it has left a branch, name that; list them with: git branch")
	}
	if !t.Covers(u) {
		return Candidate{}, fault.New(fault.Usage, "the worktree of %s is of another repository, or on another machine", u.Handle).
			WithHint("run the command there, in %s", u.Worktree.From)
	}
	c, err := t.OfBranch(ctx, u.Worktree.Branch)
	hasOwnCommits := err == nil && c.Commit != u.Worktree.Base
	summary, summaryErr := u.Worktree.Summary(ctx) // A worktree that is gone or cannot be read still has its branch.
	hasSwitched := summaryErr == nil && summary.Branch != detached && summary.Branch != u.Worktree.Branch
	if hasSwitched && (summary.Branch != t.Branch || !hasOwnCommits) {
		c, err = t.OfBranch(ctx, summary.Branch)
	}
	c.Base = u.Worktree.Base
	c.Worker = u
	return c, err
}

// Carries reports whether landing a candidate would bring along some of another's own commits.
func (t *Target) Carries(ctx context.Context, c, other Candidate) (bool, error) {
	exclusions := []string{"^" + branchPrefix + t.Branch}
	if other.Base != "" {
		exclusions = append(exclusions, "^"+other.Base)
	}
	others, err := t.revList(ctx, append([]string{other.Commit}, exclusions...))
	if err != nil || len(others) == 0 {
		return false, err
	}
	own, err := t.revList(ctx, append([]string{c.Commit}, exclusions...))
	return len(among(own, others)) > 0, err
}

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
