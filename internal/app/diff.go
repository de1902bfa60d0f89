package app

import (
	"context"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/work/land"
)

// Diff shows what landing a unit or a branch would bring, and what the unit has not committed. An agent
// runs it without asking, so for an agent it runs no program, and shows no file that the agent may not read.
func (a *App) Diff(ctx context.Context, name, onto string, form git.DiffForm) (land.Diff, error) {
	if err := a.require(observe); err != nil {
		return land.Diff{}, err
	}
	target, err := a.openTarget(ctx, land.Options{Onto: onto, Inert: a.caller.InAgent()})
	if err != nil {
		return land.Diff{}, err
	}
	workers, err := a.workersOf(ctx, target)
	if err != nil {
		return land.Diff{}, err
	}
	c, err := a.workNamed(ctx, target, workers, name)
	if err != nil {
		return land.Diff{}, err
	}
	options := git.DiffOptions{Form: form}
	if a.caller.InAgent() {
		repository, err := a.requireKnownRepository(ctx, target, workers)
		if err != nil {
			return land.Diff{}, err
		}
		options.Withhold = func(path string) bool {
			return a.caller.MayNotRead(path, repository.Path(), target.Repo.Root, c.Worker.Worktree.Path)
		}
	}
	return target.Diff(ctx, c, options)
}

// requireKnownRepository refuses a repository that is not the caller's own and has no workers. One
// that an agent has just made may borrow the history of another, which the agent may not read.
func (a *App) requireKnownRepository(ctx context.Context, target *land.Target, workers []unit.Unit) (git.Identity, error) {
	return read(ctx, a, func(tx *hub.Tx) (git.Identity, error) {
		isOwn := unit.RepositoryAt(tx, target.Repo.Root).Same(a.caller.Self.FindRepository(tx))
		if isOwn || len(workers) > 0 {
			return targetRepository(tx, target), nil
		}
		return "", fault.New(fault.Refused, "%s is not this agent's repository, and no unit has a worktree of it", target.Repo.Root).
			WithHint("run git diff yourself, so that your own rules decide")
	})
}
