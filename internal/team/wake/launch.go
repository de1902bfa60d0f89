package wake

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/mux"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

const (
	// launchTime is how long a harness has to take its first turn.
	launchTime = 60 * time.Second
	// hookTime is how far a first hook may lag behind the screen.
	hookTime = 6 * time.Second
)

// The ways in which a launch can end with its program still running.
var (
	ErrBlocked = errors.New("it is at a dialog, which a person must answer")
	ErrSilent  = errors.New("it has not been seen to take its first turn")
)

// Launch has open start a unit's program, gives that a first prompt, and waits for
// proof that the prompt was taken. It returns the unit as it then stands.
func (w Waker) Launch(ctx context.Context, u unit.Unit, l harness.Launch, open func(argv []string) (mux.Pane, error)) (_ unit.Unit, err error) {
	t, r := w.target(u), ring{unit: u.ID, kind: launch, words: l.Prompt}
	if _, err := r.begin(ctx, w.Hub); err != nil {
		return u, err
	}
	defer r.end(context.WithoutCancel(ctx), w.Hub, errNoProof) // The row stays, for a prompt that comes late.
	l.Prompt = r.line()
	argv := t.harness.TUI.Start(l)
	if t.Pane, err = open(argv); err != nil {
		return u, err
	}
	view, err := t.Pane.Look(ctx)
	if err != nil {
		return t.Unit, fmt.Errorf("it exited at once: %w", err)
	}
	t.Process = proc.Of(view.PID)
	err = w.Hub.Write(ctx, func(tx *hub.Tx) error {
		_, err := unit.Update(tx, u.ID, func(u *unit.Unit) {
			if !u.Hooked {
				u.Pane, u.Process = t.Pane, t.Process
			}
		})
		return err
	})
	if err == nil {
		err = w.giveFirstTurn(ctx, &t, r, slices.Contains(argv, l.Prompt))
	}
	if now, unread := w.get(context.WithoutCancel(ctx), u.ID); unread == nil {
		return now, err
	}
	return t.Unit, err
}

// firstTurn is how far a launch's prompt has got.
type firstTurn struct {
	ring
	given bool      // on the command line, or typed
	ready time.Time // since when the screen has shown an input box
	shown time.Time // when the screen first showed it taken
}

// giveFirstTurn keeps a prompt that could not be typed yet as an order, so that the unit
// still gets it once a person has answered its dialog.
func (w Waker) giveFirstTurn(ctx context.Context, t *target, r ring, given bool) error {
	turn := firstTurn{ring: r, given: given}
	err := w.awaitFirstTurn(ctx, t, &turn)
	isRunning := errors.Is(err, ErrBlocked) || errors.Is(err, ErrSilent)
	if turn.given || !isRunning {
		return err
	}
	return errors.Join(err, w.Hub.Write(context.WithoutCancel(ctx), func(tx *hub.Tx) error {
		if err := (Order{From: w.Caller.Name(), Words: r.words}).queue(tx, t.ID); err != nil {
			return err
		}
		return makeDue(tx, t.ID)
	}))
}

func (w Waker) awaitFirstTurn(ctx context.Context, t *target, turn *firstTurn) error {
	start := time.Now()
	for time.Since(start) < launchTime && ctx.Err() == nil {
		if over, err := w.checkFirstTurn(ctx, t, turn); over {
			return err
		}
		time.Sleep(min(time.Since(start)/10, 50*time.Millisecond))
	}
	return ErrSilent
}

// checkFirstTurn takes one look, and reports whether the launch is over.
func (w Waker) checkFirstTurn(ctx context.Context, t *target, turn *firstTurn) (over bool, err error) {
	taken := turn.isTaken(ctx, w.Hub)
	view, err := t.Pane.Look(ctx)
	if !taken && (errors.Is(err, mux.ErrGone) || view.Dead) {
		return true, errors.New("it exited at once. " + text.Line(view.String(), 600))
	}
	sight, _ := t.look(ctx) // What cannot be seen is unrecognised.
	isLoaded := t.Session == "" || !sight.Fresh
	if sight.Activity != harness.Ready {
		turn.ready = time.Time{}
	} else if turn.ready.IsZero() {
		turn.ready = time.Now()
	}
	switch {
	case sight.Activity == harness.Dialog && turn.shown.IsZero():
		// A dialog that a hook has told of is part of the turn. Any other came before it.
		now, err := w.get(ctx, t.ID)
		if err != nil || now.Reported == unit.Blocked {
			return true, err
		}
		return true, errors.Join(ErrBlocked, w.correct(ctx, &target{Unit: now}, unit.Blocked, sight.Input))
	case taken:
		return true, nil
	case !turn.given && sight.Activity == harness.Ready && isLoaded && w.hasStarted(ctx, *t, time.Since(turn.ready)):
		// If this fails, a dialog may have opened, which the next look finds.
		if w.typeIn(ctx, *t, turn.ring, sight) == nil {
			turn.given = true
			turn.shown = time.Now()
		}
	case turn.shown.IsZero() && sight.Activity != harness.Unrecognised && holds(view.String(), turn.token) && !holds(sight.Input, turn.token):
		turn.given = true
		turn.shown = time.Now()
	case !turn.shown.IsZero() && (time.Since(turn.shown) > hookTime || t.harness.Hooks.Events == nil):
		if now, err := w.get(ctx, t.ID); err != nil || !now.Hooked {
			return true, w.correct(ctx, t, unit.Unknown, "")
		}
	}
	return false, nil
}

// hasStarted reports whether a new program's input box is there to stay. Its first frame
// may show one just before a trust dialog opens, which would take the keys.
func (w Waker) hasStarted(ctx context.Context, t target, readyFor time.Duration) bool {
	hooks := t.harness.Hooks
	switch {
	case hooks.Events == nil, readyFor > hookTime:
		return true
	case readyFor < steady:
		return false
	case hooks.Lazy:
		return true
	}
	now, err := w.get(ctx, t.ID)
	return err == nil && now.Hooked
}
