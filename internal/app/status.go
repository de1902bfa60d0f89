package app

import (
	"context"
	"slices"

	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/spawn"
	"github.com/parley/parley/internal/team/status"
	"github.com/parley/parley/internal/team/supervisor"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/usage"
)

// Status gives a row for each unit in a scope. It first records the end of each unit whose
// process is gone, and checks a state that may be stale against the unit's screen.
func (a *App) Status(ctx context.Context, options status.Options) ([]status.Row, error) {
	if err := a.require(observe); err != nil {
		return nil, err
	}
	units, err := a.listReconciled(ctx, options.Scope)
	if err != nil {
		return nil, err
	}
	if options.Branch != "" {
		units = slices.DeleteFunc(units, func(u unit.Unit) bool { return u.Worktree.Branch != options.Branch })
	}
	a.wake.Observe(ctx, units)
	a.superviseIfNeeded(units)
	a.countTokens(ctx, units...)
	var ownScope git.Scope // Naming another repository does not show a model its files.
	rows, err := read(ctx, a, func(tx *hub.Tx) (_ []status.Row, err error) {
		ownScope, err = a.scope(tx, "")
		if err != nil {
			return nil, err
		}
		if options.RepoDir != "" {
			repository, err := repositoryNamed(tx, options.RepoDir)
			if err != nil {
				return nil, err
			}
			unit.FindRepositories(tx, units)
			units = slices.DeleteFunc(units, func(u unit.Unit) bool { return u.Kind != unit.Owner && !repository.Same(u.Repository) })
		}
		return a.statusRows(tx, options.RepoDir, units)
	})
	if err != nil {
		return nil, err
	}
	if options.Worktrees {
		survey := status.SurveyWorktrees(ctx, units)
		survey.AddTo(rows, ownScope)
		a.logFailure("cannot tell of an overlap", survey.TellOverlaps(ctx, a.hub))
	}
	return rows, nil
}

// StatusOf gives the rows of units that another use case has returned.
func (a *App) StatusOf(ctx context.Context, units ...unit.Unit) ([]status.Row, error) {
	a.countTokens(ctx, units...)
	return read(ctx, a, func(tx *hub.Tx) ([]status.Row, error) { return a.statusRows(tx, "", units) })
}

// countTokens brings the units' counts up to date. A task is charged with tokens as they are
// counted, so this comes before a holder takes up a task or leaves it.
func (a *App) countTokens(ctx context.Context, units ...unit.Unit) {
	a.logFailure("cannot count tokens", usage.RefreshAll(ctx, a.hub, units))
}

func (a *App) statusRows(tx *hub.Tx, repoFlag string, units []unit.Unit) ([]status.Row, error) {
	scope, err := a.scope(tx, repoFlag)
	if err != nil {
		return nil, err
	}
	viewer := status.Viewer{Sandboxed: a.caller.Sandboxed(), IsModel: a.caller.IsModel(), ID: a.caller.Self.ID, Scope: scope}
	return status.Rows(tx, viewer, units)
}

// LiveHandles lists the handles of the live units.
func (a *App) LiveHandles(ctx context.Context) ([]string, error) {
	if err := a.require(observe); err != nil {
		return nil, err
	}
	units, err := read(ctx, a, func(tx *hub.Tx) ([]unit.Unit, error) { return unit.List(tx, unit.OnlyLive) })
	return unit.Handles(units), err
}

// listReconciled lists the units in a scope, once the hub has caught up with their processes.
func (a *App) listReconciled(ctx context.Context, scope unit.Scope) ([]unit.Unit, error) {
	list := func(tx *hub.Tx) ([]unit.Unit, error) { return unit.List(tx, scope) }
	units, err := read(ctx, a, list)
	if err != nil {
		return nil, err
	}
	isOutdated := false
	for _, u := range units {
		if spawn.NeedsReconciling(u) {
			a.logFailure("cannot reconcile "+u.Handle, a.spawn.Reconcile(ctx, u))
			isOutdated = true
		}
	}
	if !isOutdated {
		return units, nil
	}
	if err := a.superviseNotices(ctx); err != nil {
		return nil, err
	}
	return read(ctx, a, list)
}

// superviseNotices follows a change that may have sent notices, whose recipients have to be woken.
func (a *App) superviseNotices(ctx context.Context) error {
	needed, err := read(ctx, a, func(tx *hub.Tx) (bool, error) { return supervisor.IsNeeded(tx, a.wake) })
	if needed {
		a.superviseOrLog()
	}
	return err
}

func (a *App) superviseIfNeeded(units []unit.Unit) {
	if supervisor.AnyNeedsIt(units, a.wake) {
		a.superviseOrLog()
	}
}
