package land

import (
	"context"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/files"
	"github.com/parley/parley/internal/team/unit"

	"github.com/parley/parley/internal/lists"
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
	current, currentErr := u.Worktree.CurrentBranch(ctx) // A worktree that is gone, unreadable or detached still has its branch.
	hasSwitched := currentErr == nil && current != u.Worktree.Branch
	if hasSwitched && (current != t.Branch || !hasOwnCommits) {
		c, err = t.OfBranch(ctx, current)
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
	return len(lists.Among(own, others)) > 0, err
}
