package wake

import (
	"context"
	"sync"
	"time"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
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
		if u.Pane.IsZero() || !(target{Unit: u}).inDoubt() {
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

// inDoubt reports whether the unit's state should be checked against its screen.
func (t target) inDoubt() bool {
	age := time.Since(t.Since.UTC()).Abs()
	switch t.State() {
	case unit.Exited:
		return false
	case unit.Starting:
		return age > launchTime || t.leased && t.Hooked && age > staleAfter
	case unit.Idle:
		return !t.Hooked
	}
	return !t.Hooked || age > staleAfter
}

func (w Waker) observe(ctx context.Context, t *target) (harness.ScreenState, error) {
	sight, err := t.look(ctx)
	if err != nil || !t.inDoubt() {
		return sight, err
	}
	if sight.Activity == harness.Ready && t.Reported != unit.Idle && t.harness.Hooks.Events != nil {
		first := sight
		moved := until(ctx, steady, func() bool {
			sight, err = t.look(ctx)
			return sight.Activity != harness.Ready || sight.Conversation != first.Conversation
		})
		if moved && (err != nil || sight.Activity == harness.Ready) { // An answer may stream with no other sign.
			return sight, err
		}
	}
	seen := stateShown(sight)
	if seen == unit.Unknown && t.Hooked || seen == t.Reported {
		return sight, nil
	}
	return sight, w.correct(ctx, t, seen, sight.Input)
}

func stateShown(sight harness.ScreenState) unit.State {
	switch sight.Activity {
	case harness.Ready:
		return unit.Idle
	case harness.Working:
		return unit.Busy
	case harness.Dialog:
		return unit.Blocked
	}
	return unit.Unknown
}

// correct records what a screen showed, unless a hook has spoken since.
func (w Waker) correct(ctx context.Context, t *target, seen unit.State, dialog string) error {
	if seen != unit.Blocked {
		dialog = ""
	}
	corrected := false
	err := w.Hub.WriteNoSync(ctx, func(tx *hub.Tx) error {
		now, err := unit.Get(tx, t.ID)
		if err != nil {
			return err
		}
		corrected = now.Since == t.Since && now.Reported == t.Reported
		if corrected {
			if err := recordSeen(tx, &now, seen, dialog); err != nil {
				return err
			}
		}
		t.Unit = now
		return nil
	})
	if err == nil && corrected && seen == unit.Blocked {
		w.NotifyBlocked(t.Unit)
	}
	return err
}

func recordSeen(tx *hub.Tx, u *unit.Unit, seen unit.State, dialog string) error {
	if seen == unit.Idle && u.Hooked {
		if err := SettleOffer(tx, u, harness.Call{Moment: harness.Idle}); err != nil {
			return err
		}
	}
	if err := Record(tx, u, seen, dialog); err != nil {
		return err
	}
	return unit.Save(tx, u)
}
