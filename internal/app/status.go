package app

import (
	"context"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/status"
	"github.com/parley/parley/internal/team/unit"
)

// Status gives a row for each unit in a scope.
func (a *App) Status(ctx context.Context, scope status.Scope) ([]status.Row, error) {
	return status.List(ctx, a.wake, a.caller, scope)
}

// LiveHandles lists the handles of the live units.
func (a *App) LiveHandles(ctx context.Context) ([]string, error) {
	if err := a.require(observe); err != nil {
		return nil, err
	}
	units, err := read(ctx, a, func(tx *hub.Tx) ([]unit.Unit, error) { return unit.List(tx, unit.OnlyLive) })
	return unit.Handles(units), err
}
