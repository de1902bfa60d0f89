package unit

import (
	"cmp"
	"os"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/event"
)

// Author is u as the author of an event that parley writes about it.
func (u Unit) Author() event.Author {
	return event.Author{
		Unit: int64(u.ID), Agent: u.Handle, Incarnation: max(u.Incarnation, 1),
		PID: cmp.Or(u.Process.PID(), os.Getpid()), Terminal: u.ID.String(),
	}
}

// Author is the caller as the author of an event.
func (c Caller) Author() event.Author {
	author := c.Self.Author()
	author.Agent, author.Terminal = c.Name(), os.Getenv(EnvTerminal)
	return author
}

// logChanges writes an event for each change in u's standing since it was read.
func (u *Unit) logChanges(tx *hub.Tx) error {
	was, now := u.stored, u.standing()
	u.stored = now
	for _, change := range []struct {
		happened bool
		op       string
		data     event.Data
	}{
		{now.held && !was.held, event.Enrolled, event.Data{"kind": u.Kind, "harness": u.Harness}},
		{now.blocked && !was.blocked, event.AwaitingInput, event.Data{"prompt": cmp.Or(u.Detail, "a dialog")}},
		{was.blocked && !now.blocked, event.InputRescinded, nil},
		{was.held && !now.held, event.Unenrolled, nil},
	} {
		if change.happened {
			if err := event.Log(tx, u.Author(), change.op, change.data); err != nil {
				return err
			}
		}
	}
	return nil
}
