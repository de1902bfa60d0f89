// Package lifecycle is the one caller of unit.Step. Apply steps a unit, stores it and
// carries out the effects, all in the caller's transaction. The other files are the ways
// in which a unit comes and goes: by registering, by a hook, by a run and by pruning.
package lifecycle

import (
	"cmp"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/dialog"
	"github.com/parley/parley/internal/team/event"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

// Limits on the text that a unit keeps with its state, in characters.
const (
	maxDialog      = 200
	maxLastMessage = 4096
)

// Apply gives u an input. It stores u, along with any other change that the caller has
// made to it. u must be new, or have been read in this transaction.
func Apply(tx *hub.Tx, u *unit.Unit, in unit.Input) error {
	in.At = tx.Now
	if in.Trigger == unit.DialogOpened {
		in.Text = text.Line(in.Text, maxDialog)
	} else {
		in.Text = text.Cut(text.Clean(in.Text), maxLastMessage)
	}
	before := *u
	after, effects := unit.Step(before, in)
	if err := unit.Save(tx, &after); err != nil {
		return err
	}
	saved := after
	for _, effect := range effects {
		if err := carryOut(tx, effect, in, before, &after); err != nil {
			return err
		}
	}
	*u = after
	if after == saved {
		return nil
	}
	return unit.Save(tx, u)
}

// Changes reports whether Apply would change u. Hooks fire often, and most change nothing.
func Changes(u unit.Unit, in unit.Input) bool {
	after, _ := unit.Step(u, in)
	return after != u
}

// ApplyTo is Apply for the unit with this id, as it now stands. It returns the unit.
func ApplyTo(tx *hub.Tx, id unit.ID, in unit.Input) (unit.Unit, error) {
	u, err := unit.Load(tx, id)
	if err != nil {
		return unit.Unit{}, err
	}
	if err := Apply(tx, &u, in); err != nil {
		return unit.Unit{}, err
	}
	return u, nil
}

// carryOut does one effect. It keeps in after.Notice the notice that may later be withdrawn.
func carryOut(tx *hub.Tx, effect unit.Effect, in unit.Input, before unit.Unit, after *unit.Unit) error {
	switch effect {
	case unit.LogEnrolled:
		return event.Log(tx, after.Author(), event.Enrolled, event.Data{"kind": after.Kind, "harness": after.Harness})
	case unit.LogAwaitingInput:
		return event.Log(tx, after.Author(), event.AwaitingInput, event.Data{"prompt": cmp.Or(after.Dialog(), "a dialog")})
	case unit.LogInputRescinded:
		if err := dialog.CloseAll(tx, before); err != nil {
			return err
		}
		return event.Log(tx, after.Author(), event.InputRescinded, nil)
	case unit.LogUnenrolled:
		if err := mail.CloseNotices(tx, after.ID, mail.Flooded); err != nil { // Or it would stand again after a resume.
			return err
		}
		return event.Log(tx, after.Author(), event.Unenrolled, nil)
	case unit.WithdrawNotice:
		after.Notice = 0
		return mail.Withdraw(tx, mail.ID(before.Notice))
	case unit.NoticeBlocked:
		id, err := mail.Tell(tx, *after, blockedNotice(*after))
		after.Notice = int64(id)
		return err
	case unit.NoticeLimited:
		id, err := mail.Tell(tx, *after, limitedNotice(*after))
		after.Notice = int64(id)
		return err
	case unit.NoticeExited:
		id, err := mail.Tell(tx, *after, exitedNotice(*after, before.LastMessage()))
		after.Notice = int64(id)
		return err
	case unit.NoticeJobFailed:
		id, err := mail.TellOwners(tx, *after, jobFailedNotice(*after, in.Text))
		after.Notice = int64(id)
		return err
	case unit.NoticeQuiet: // It is never withdrawn, since it carries the unit's last message.
		_, err := mail.Tell(tx, *after, quietNotice(before))
		return err
	}
	return nil
}
