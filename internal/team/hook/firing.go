package hook

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/mux"
	"github.com/parley/parley/internal/team/decision"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/wake"
)

// firing is one call of a hook. All that it changes, it changes in one
// transaction, so that mail is either seen by the hook that ends a turn or sent
// to a unit that is already idle.
type firing struct {
	wake.Waker
	unit.Arrival
	bound   bool
	escapes string // see harness.Hooks
	// inTime reports whether what is committed now will still be printed.
	inTime func() bool

	said    string
	blocked unit.Unit // set if the unit has just met a dialog
	due     bool      // some unit is to be rung
}

// errUnbound asks for bind, which talks to a multiplexer and so does not belong
// in a transaction.
var errUnbound = errors.New("the session's pane is not bound")

func (f *firing) bind(ctx context.Context) {
	if f.bound = true; f.Shared {
		return
	}
	f.Named = os.Getenv(unit.EnvUnit)
	if f.Attended { // A headless session only inherits a pane.
		f.Pane = unit.Bind(ctx, mux.Here())
	}
}

func (f *firing) apply(tx *hub.Tx) error {
	u, err := f.session(tx)
	if err != nil || u.ID == 0 {
		return err
	}
	before := u
	if err := f.step(tx, &u); err != nil {
		return err
	}
	if u != before {
		if err := unit.Save(tx, &u); err != nil {
			return err
		}
	}
	if u.Reported == unit.Blocked && before.Reported != unit.Blocked {
		f.blocked = u
	}
	due, err := f.Due(tx)
	for _, other := range due {
		f.due = f.due || other.Reported != unit.Busy && other.Reported != unit.Blocked && other.Reported != unit.Starting
	}
	if !f.inTime() {
		return errLate
	}
	return err
}

// session finds or registers the session's unit. It gives the zero Unit for a
// late word from a session that has ended or been replaced.
func (f *firing) session(tx *hub.Tx) (unit.Unit, error) {
	u, err := unit.BySession(tx, f.Harness, f.Session)
	current := u.Hooked && u.Session == f.Session && u.Process == f.Process && u.Reported != unit.Exited
	begins := f.Moment == harness.Start || f.Moment == harness.Prompt || f.Moment == harness.Mute
	switch {
	case err != nil || current && f.Moment != harness.Start:
		return u, err
	case f.Moment == harness.End, !begins && (u.Hooked || f.Cause == harness.Reset):
		return unit.Unit{}, nil
	// A second process on a conversation does not take the unit from the first.
	case u.Session == f.Session && u.Process != f.Process && u.Hooked && u.Live() && u.Process.Running() && (!u.Pane.IsZero() || u.Channel != ""):
		return unit.Unit{}, nil
	case !f.bound:
		return u, errUnbound
	}
	return unit.Arrive(tx, f.Arrival)
}

func (f *firing) step(tx *hub.Tx, u *unit.Unit) (err error) {
	if f.Subagent && f.Moment != harness.Blocked {
		if u.Reported != unit.Blocked {
			return nil
		}
		f.Moment = harness.Unblocked
	}
	if wake.MayBeTypedAhead(*u, f.Call) {
		decision.Witness(u, f.Call, tx.Now)
		return wake.Record(tx, u, unit.Busy, "")
	}
	if !f.Subagent {
		u.Channel = cmp.Or(f.Channel, u.Channel)
		if err := wake.SettleOffer(tx, u, f.Call); err != nil {
			return err
		}
	}
	var receipts wake.Receipts
	switch f.Moment {
	case harness.Prompt, harness.Mute:
		decision.Witness(u, f.Call, tx.Now)
		if receipts, err = wake.Receive(tx, *u, f.Text); err != nil {
			return err
		}
	case harness.Blocked:
		return wake.Record(tx, u, unit.Blocked, f.Text)
	case harness.Idle:
		return wake.Record(tx, u, unit.Idle, f.Text)
	case harness.End:
		if u.Parent != 0 && f.Launcher != "" {
			u.AwaitRestart(f.Launcher, tx.Now)
			return nil
		}
		if u.Kind == unit.Session && f.Cause != harness.Reset {
			return wake.Record(tx, u, unit.Exited, "")
		}
		u.Depart(f.Cause, tx.Now)
		return nil
	case harness.Start:
		return nil
	}
	if f.Moment == harness.Mute || f.Moment == harness.Unblocked {
		return wake.Record(tx, u, unit.Busy, "")
	}
	return f.speak(tx, u, receipts)
}

// speak is a moment at which the model can be told something.
func (f *firing) speak(tx *hub.Tx, u *unit.Unit, receipts wake.Receipts) error {
	waiting, err := wake.WaitingFor(tx, *u, os.Getenv("PARLEY_OWNER"))
	if err != nil {
		return err
	}
	if f.Moment == harness.Stop {
		if held, err := waiting.MayHold(tx); err != nil || !held {
			return cmp.Or(err, wake.Record(tx, u, unit.Idle, f.Text))
		}
	}
	waiting.Orders = append(waiting.Orders, receipts.Orders...)
	s := speech{Waiting: &waiting, remind: f.Moment == harness.Prompt}
	if f.Moment != harness.Stop {
		s.escapes = f.escapes
	}
	if !u.Oriented {
		if s.intro, err = introduce(tx, *u); err != nil {
			return err
		}
	}
	f.said = s.compose()
	if err := waiting.Offer(tx, u, f.Call, receipts); err != nil {
		return err
	}
	return wake.Record(tx, u, unit.Busy, "")
}
