package wake

import (
	"context"
	"errors"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/mux"
	"github.com/parley/parley/internal/team/unit"
)

// Check is whether one idle unit could be woken now. With no Reason, it could.
type Check struct {
	Handle      string
	Reason, Fix string
}

// CheckAll looks at this machine's idle sessions. It sends nothing.
func (w Waker) CheckAll(ctx context.Context) ([]Check, error) {
	var units []unit.Unit
	err := w.Hub.Read(ctx, func(tx *hub.Tx) (err error) {
		units, err = unit.List(tx, unit.Living)
		return err
	})
	if err != nil {
		return nil, err
	}
	w.Observe(ctx, units)
	var checks []Check
	for _, u := range units {
		// A one-shot session is about to end, and nothing is known of one that only registered.
		isWaiting := u.Reported == unit.Idle && u.Attended || u.Reported == unit.Unknown && !u.Pane.IsZero()
		isWaiting = isWaiting || u.Reported == unit.Busy && u.Due != 0 // It may have been interrupted.
		if u.Kind != unit.Session || !isWaiting || !u.Process.Visible() {
			continue
		}
		check := Check{Handle: u.Handle}
		if err := w.couldWake(ctx, u); err != nil {
			h := haltOf(err)
			check.Reason = h.reason
			check.Fix = h.fixFor(u)
			if check.Fix == "" { // It has become busy, or the like.
				continue
			}
		}
		checks = append(checks, check)
	}
	return checks, nil
}

// couldWake goes as far as a doorbell would without sending it, and then asks how the
// last one fared.
func (w Waker) couldWake(ctx context.Context, u unit.Unit) error {
	t := w.target(u)
	if err := t.inReach(); err != nil {
		return err
	}
	way, err := w.chooseRoute(ctx, &t, ring{kind: bell})
	if err != nil {
		return err
	}
	if err := t.isOpen(ctx, way); err != nil {
		return err
	}
	return w.Hub.Read(ctx, func(tx *hub.Tx) error {
		h, stands, err := standingObstacle(tx, t.Unit)
		if stands && t.Due == 0 { // Nothing is going to try again.
			return errors.Join(err, h)
		}
		return err
	})
}

// isOpen says why a line could not be sent by a route.
func (t target) isOpen(ctx context.Context, way route) error {
	switch {
	case way.post.Socket != "":
		return t.send(ctx, harness.Post{Socket: way.post.Socket})
	case way.post.Argv != nil:
		_, err := t.harness.Locate(way.post.Argv[0])
		return err
	}
	if view, err := t.Pane.Look(ctx); err == nil && view.NoInput {
		return mux.ErrNoInput
	}
	return t.takesKeys(way.sight)
}

// Refusal is what in a unit's own settings keeps it from being woken, with the fix, or nothing.
func (w Waker) Refusal(u unit.Unit) string {
	t := w.target(u)
	if t.post("").IsZero() {
		return ""
	}
	err := t.refusal()
	if err == nil {
		return ""
	}
	h := haltOf(err)
	return h.reason + "; " + h.fixFor(u)
}
