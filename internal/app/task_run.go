package app

import (
	"context"

	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/work/conductor"
	"github.com/parley/parley/internal/work/land"
	"github.com/parley/parley/internal/work/task"
)

// RunOptions say how to run a repository's tasks. RunTasks fills in the functions that the conductor needs.
type RunOptions struct {
	conductor.Options
	Land land.Options
	// Owner names the owner, if there are several.
	Owner string
}

// RunTasks conducts the tasks of the caller's repository until nothing more can happen, and gives
// them as they then stand. There is an error unless all have landed or been dropped.
func (a *App) RunTasks(ctx context.Context, options RunOptions) ([]task.Row, error) {
	if err := a.require(conductTasks); err != nil {
		return nil, err
	}
	for _, name := range options.Harnesses {
		if err := a.checkHarness(name); err != nil {
			return nil, err
		}
	}
	target, err := a.openTarget(ctx, options.Land)
	if err != nil {
		return nil, err
	}
	tracker, err := a.newTracker(ctx, conductor.TrackerOptions{
		Target:     target,
		Owner:      options.Owner,
		NeedsOwner: true,
		Notify:     options.Land.Notify,
	})
	if err != nil {
		return nil, err
	}
	options.FindRole = RoleSearch{From: a.caller.Dir}.Role
	options.RequireMayLand = a.requireMayLandFor
	tasks, err := conductor.Run(ctx, tracker, options.Options)
	if tasks == nil && err != nil {
		return nil, err
	}
	return task.Rows(tasks), err
}

func (a *App) newTracker(ctx context.Context, options conductor.TrackerOptions) (*conductor.Tracker, error) {
	var err error
	options.Service = a.spawn
	options.Caller = a.caller
	options.Repository, err = read(ctx, a, func(tx *hub.Tx) (git.Identity, error) { return targetRepository(tx, options.Target), nil })
	if err != nil {
		return nil, err
	}
	return conductor.NewTracker(ctx, options)
}

func targetRepository(tx *hub.Tx, target *land.Target) git.Identity {
	return unit.RepositoryAt(tx, target.Repo.Root).Innermost(target.Repo.Root)
}
