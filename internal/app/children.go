package app

import (
	"context"
	"errors"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/lifecycle"
	"github.com/parley/parley/internal/team/spawn"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/wake"
)

// findFor finds a unit to which the caller may do something.
func (a *App) findFor(ctx context.Context, act action, name string) (unit.Unit, error) {
	u, err := read(ctx, a, func(tx *hub.Tx) (unit.Unit, error) { return unit.Find(tx, name) })
	if err != nil {
		return unit.Unit{}, err
	}
	return u, a.requireOver(act, u)
}

// Spawn starts an agent in a pane, and returns once it has taken its first turn. One that is
// running but has not done so is returned along with the error.
func (a *App) Spawn(ctx context.Context, r spawn.Request) (spawn.Spawned, error) {
	if err := a.require(startChild); err != nil {
		return spawn.Spawned{}, err
	}
	return a.spawn.Spawn(ctx, a.caller, r)
}

// Resume starts units that have exited again, and gives those that are then running. One
// that fails does not stop the others.
func (a *App) Resume(ctx context.Context, names []string) ([]spawn.Spawned, error) {
	var resumed []spawn.Spawned
	var failures []error
	for _, name := range names {
		spawned, err := a.resume(ctx, name)
		failures = append(failures, err)
		if spawned.IsRunning() {
			resumed = append(resumed, spawned)
		}
		if ctx.Err() != nil {
			break
		}
	}
	return resumed, errors.Join(failures...)
}

func (a *App) resume(ctx context.Context, name string) (spawn.Spawned, error) {
	u, err := a.findFor(ctx, resumeUnit, name)
	if err != nil {
		return spawn.Spawned{}, err
	}
	return a.spawn.Resume(ctx, a.caller, u)
}

// ResumeAll resumes this machine's children that exited without being closed, and their
// root sessions, as far as the caller may.
func (a *App) ResumeAll(ctx context.Context) ([]spawn.Spawned, error) {
	if err := a.require(observe); err != nil {
		return nil, err
	}
	everyone, err := read(ctx, a, func(tx *hub.Tx) ([]unit.Unit, error) { return unit.List(tx, unit.Everyone) })
	if err != nil {
		return nil, err
	}
	var names []string
	for _, u := range spawn.Resumable(everyone) {
		if may(a.caller, resumeUnit, u) {
			names = append(names, u.ID.String())
		}
	}
	return a.Resume(ctx, names)
}

// Close ends a unit, and removes its pane and its worktree.
func (a *App) Close(ctx context.Context, name string, options spawn.CloseOptions) (spawn.Closed, error) {
	u, err := a.findFor(ctx, closeUnit, name)
	switch {
	case err != nil:
		return spawn.Closed{}, err
	case u.Kind == unit.Shell:
		return spawn.Closed{}, fault.New(fault.Refused, "%s is the return address of a shell, so there is nothing to close", u.Handle)
	case u.Kind == unit.Owner:
		return spawn.Closed{Handle: u.Handle}, a.closeOwner(ctx, u)
	}
	u, err = a.stopInBackground(ctx, u)
	if err != nil {
		return spawn.Closed{}, err
	}
	return a.spawn.Close(ctx, u, spawn.Closer{Dir: a.caller.Dir, MayRelease: may(a.caller, releaseUnit, u)}, options)
}

func (a *App) closeOwner(ctx context.Context, owner unit.Unit) error {
	if err := a.require(closeOwner); err != nil {
		return err
	}
	return a.hub.Write(ctx, func(tx *hub.Tx) error { return lifecycle.CloseOwner(tx, owner.ID) })
}

// Nudge gives a unit an order. It fails unless the order was taken or queued.
func (a *App) Nudge(ctx context.Context, name, words string) (wake.Outcome, error) {
	if err := wake.CheckNudge(words); err != nil {
		return wake.Outcome{}, err
	}
	u, err := a.findListener(ctx, nudgeUnit, name)
	if err != nil {
		return wake.Outcome{}, err
	}
	from, err := read(ctx, a, a.caller.Signature)
	if err != nil {
		return wake.Outcome{}, err
	}
	return a.wake.Nudge(ctx, u, from, words)
}

// Clear gives an idle unit a new context, under the same handle.
func (a *App) Clear(ctx context.Context, name string) (unit.Unit, error) {
	u, err := a.findListener(ctx, clearUnit, name)
	if err != nil {
		return unit.Unit{}, err
	}
	return u, a.wake.Clear(ctx, u)
}

// findListener is findFor for an action that the unit has to hear.
func (a *App) findListener(ctx context.Context, act action, name string) (unit.Unit, error) {
	u, err := a.findFor(ctx, act, name)
	if u.Kind == unit.OneShot {
		return unit.Unit{}, fault.New(fault.Refused, "%s is a one-shot unit, and hears nothing while it runs", u.Handle).
			WithHint("to wait until it has finished: parley unit wait %s", u.Handle)
	}
	return u, err
}

// AwaitUnits returns once each of the named units has reached a goal. It gives them as they then
// stand, also with the error for a time-out or for one that has stopped short.
func (a *App) AwaitUnits(ctx context.Context, names []string, goal wake.Goal) ([]unit.Unit, error) {
	if goal != wake.Stopped && goal != wake.Reported {
		return nil, fault.New(fault.Usage, "--until is %s or %s, and not %.40q", wake.Stopped, wake.Reported, goal)
	}
	if err := a.require(observe); err != nil {
		return nil, err
	}
	// Even a deadline that has passed allows one look.
	units, err := read(context.WithoutCancel(ctx), a, func(tx *hub.Tx) ([]unit.Unit, error) {
		var units []unit.Unit
		for _, name := range names {
			named, err := a.caller.Expand(tx, name)
			if err != nil {
				return nil, err
			}
			units = append(units, named...)
		}
		return units, nil
	})
	if err != nil {
		return nil, err
	}
	for _, u := range units {
		canReport := u.IsChild() && u.Kind == unit.Session
		if goal == wake.Reported && !canReport {
			return nil, fault.New(fault.Usage, "%s is not a spawned agent, so it owes no report", u.Handle).
				WithHint("wait for its mail with: parley mail await --from %s", u.Handle)
		}
	}
	return a.wake.Await(ctx, units, goal)
}
