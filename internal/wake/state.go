package wake

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/parley/parley/internal/harness"
	"github.com/parley/parley/internal/hub"
	"github.com/parley/parley/internal/mail"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/unit"
)

const (
	// staleAfter is when a busy that no hook has ended is checked against the screen.
	staleAfter = 2 * time.Second
	// steady is how long a screen must stay ready for that to count: a program may
	// draw itself so between two steps of a turn.
	steady = 200 * time.Millisecond
)

// Record changes a unit's state, and tells its parent what a parent is told.
// detail is what a dialog asks, or the last message of a turn. The caller saves u.
func Record(tx *hub.Tx, u *unit.Unit, state unit.State, detail string) error {
	was := u.Reported
	switch u.Become(state, tx.Now); {
	case state == was:
	case state == unit.Blocked:
		u.Detail = text.Line(detail, 200)
		return mail.TellParent(tx, *u, mail.Blocked, u.Detail)
	case state == unit.Exited:
		u.Release(tx.Now)
		return mail.TellParent(tx, *u, mail.Exited, "")
	case state == unit.Idle && u.Unreported && u.Hooked && was != unit.Starting:
		u.Unreported = false
		return mail.TellParent(tx, *u, mail.Quiet, detail)
	}
	return nil
}

// Observe brings the units' states up to date with their screens, where hooks
// may have left them wrong: some turns and dialogs end with none.
func (w Waker) Observe(ctx context.Context, units []unit.Unit) {
	var looks sync.WaitGroup
	turns := make(chan struct{}, 8)
	for i, u := range units {
		if u.Pane.IsZero() || !inDoubt(u) {
			continue
		}
		turns <- struct{}{}
		looks.Go(func() {
			t := w.target(u)
			_, _ = w.observe(ctx, &t) // With no screen to go by, its own word stands.
			units[i] = t.Unit
			<-turns
		})
	}
	looks.Wait()
}

func inDoubt(u unit.Unit) bool {
	age := time.Since(u.Since.UTC()).Abs()
	switch u.State() {
	case unit.Exited:
		return false
	case unit.Starting:
		return age > launchTime
	case unit.Idle:
		return !u.Hooked
	}
	return !u.Hooked || age > staleAfter
}

func (w Waker) observe(ctx context.Context, t *target) (harness.Sight, error) {
	sight, err := t.look(ctx)
	if err != nil || !inDoubt(t.Unit) {
		return sight, err
	}
	if sight.Activity == harness.Ready && t.Hooked {
		moved := until(ctx, steady, func() bool {
			sight, err = t.look(ctx)
			return sight.Activity != harness.Ready
		})
		if moved && err != nil {
			return sight, err
		}
	}
	seen := map[harness.Activity]unit.State{harness.Ready: unit.Idle, harness.Working: unit.Busy, harness.Dialog: unit.Blocked}[sight.Activity]
	if !t.Hooked {
		seen = cmp.Or(seen, unit.Unknown)
	}
	if seen == "" || seen == t.Reported {
		return sight, nil
	}
	return sight, w.correct(ctx, t, seen, sight.Input)
}

// correct records what a screen showed, unless a hook has spoken since.
func (w Waker) correct(ctx context.Context, t *target, seen unit.State, dialog string) error {
	if seen != unit.Blocked {
		dialog = ""
	}
	corrected := false
	err := w.Hub.Note(ctx, func(tx *hub.Tx) error {
		now, err := unit.Get(tx, t.ID)
		if corrected = err == nil && now.Since == t.Since && now.Reported == t.Reported; corrected {
			err = cmp.Or(Record(tx, &now, seen, dialog), unit.Save(tx, &now))
		}
		if err == nil {
			t.Unit = now
		}
		return err
	})
	if err == nil && corrected && seen == unit.Blocked {
		w.NotifyBlocked(t.Unit)
	}
	return err
}

// awaitIdle returns nil once a line may be posted to the unit or else typed, with
// what its screen shows if that can be read.
func (w Waker) awaitIdle(ctx context.Context, t *target, posts bool) (harness.Sight, error) {
	if _, err := t.running(); err != nil {
		return harness.Sight{}, err
	}
	sight, err := w.observe(ctx, t)
	if !posts && t.Hooked && t.Reported == unit.Idle {
		// The hook that ends a turn runs before the screen shows that it has ended.
		until(ctx, drawTime, func() bool {
			if err != nil || sight.Activity == harness.Ready || sight.Activity == harness.Dialog {
				return true
			}
			sight, err = t.look(ctx)
			return false
		})
		if sight.Activity == harness.Working { // Or another turn has begun.
			t.Unit, err = w.get(ctx, t.ID)
		}
	}
	switch {
	case t.Reported == unit.Busy && t.Hooked:
		return sight, errBusy
	case t.Reported == unit.Blocked || sight.Activity == harness.Dialog:
		return sight, errors.New("it is at a dialog, which a person must answer")
	case t.Reported == unit.Starting:
		return sight, errors.New("it is still starting")
	case posts:
		return sight, nil
	}
	return sight, err
}
