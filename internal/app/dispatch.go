package app

import (
	"context"
	"io"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/spawn"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/work/dispatch"
)

// WorkerChoice is how a caller names a worker: by a role, a harness, or both.
type WorkerChoice = dispatch.Choice

func (a *App) dispatcher() dispatch.Dispatcher {
	return dispatch.Dispatcher{Service: a.spawn, Caller: a.caller}
}

func (a *App) resolveWorker(choice WorkerChoice) (dispatch.Worker, error) {
	worker := dispatch.Worker{Harness: choice.Harness, Tuning: choice.Tuning}
	if choice.Role == "" {
		return worker, nil
	}
	var err error
	worker.Role, err = RoleSearch{From: a.caller.Dir, Only: choice.RoleDir}.Role(choice.Role)
	return worker, err
}

// SpawnWorker is Spawn for a worker that may have a role, whose instructions and
// restrictions it is then started with.
func (a *App) SpawnWorker(ctx context.Context, choice WorkerChoice, r spawn.Request) (spawn.Spawned, error) {
	worker, err := a.resolveWorker(choice)
	if err != nil {
		return spawn.Spawned{}, err
	}
	r, err = a.dispatcher().SpawnRequest(worker, r)
	if err != nil {
		return spawn.Spawned{}, err
	}
	return a.Spawn(ctx, r)
}

// Dispatch hands the briefs of r to the chosen worker, and shows their results. It returns an
// error if any brief failed or is not finished.
func (a *App) Dispatch(ctx context.Context, choice WorkerChoice, r dispatch.Request, show dispatch.Show) error {
	if err := a.require(startChild); err != nil {
		return err
	}
	worker, err := a.resolveWorker(choice)
	if err != nil {
		return err
	}
	r.Choice = choice
	r.Worker = worker
	return a.dispatcher().Dispatch(ctx, r, show)
}

// RunDispatchOrder is Dispatch as its background process runs it. See dispatch.Dispatcher.RunOrder.
func (a *App) RunDispatchOrder(ctx context.Context, order dispatch.Order, replyTo io.Writer) error {
	if err := a.require(startChild); err != nil {
		return err
	}
	worker, err := a.resolveWorker(order.Choice)
	if err != nil {
		return err
	}
	return a.dispatcher().RunOrder(ctx, order, worker, replyTo)
}

// stopInBackground ends a unit that is a headless worker in the background, and gives it as it then is.
func (a *App) stopInBackground(ctx context.Context, u unit.Unit) (unit.Unit, error) {
	if u.Kind != unit.OneShot || !u.Live() {
		return u, nil
	}
	if err := a.dispatcher().Stop(ctx, u); err != nil {
		return u, err
	}
	return read(ctx, a, func(tx *hub.Tx) (unit.Unit, error) { return unit.Load(tx, u.ID) })
}

// ResumeDispatch goes on waiting for the worker that has this thread or handle.
func (a *App) ResumeDispatch(ctx context.Context, name string, limits dispatch.Limits, show dispatch.Show) error {
	if err := a.require(observe); err != nil {
		return err
	}
	dispatcher := a.dispatcher()
	found, err := dispatcher.Find(ctx, name)
	if err != nil {
		return err
	}
	if err := a.requireOver(collectFrom, found.Worker); err != nil {
		return err
	}
	a.superviseIfNeeded([]unit.Unit{found.Worker})
	return dispatcher.Resume(ctx, found, limits, show)
}
