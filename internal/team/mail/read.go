package mail

import (
	"context"
	"errors"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
)

// Show puts a message before its reader. It returns nil only once it has.
type Show func(Message) error

// Read shows a message, and with ack then acks it.
func (c Client) Read(ctx context.Context, id ID, ack bool, show Show) error {
	var m Message
	err := c.open(ctx, c.Hub.Read, func(tx *hub.Tx, box unit.Unit) (err error) {
		m, err = c.find(tx, one(id, box.ID), id)
		return err
	})
	if err != nil {
		return err
	}
	return c.hand(ctx, m, ack, show)
}

// Await shows the first unread message that matches, waiting for one until ctx
// ends, and with ack then acks it.
func (c Client) Await(ctx context.Context, f Filter, ack bool, show Show) error {
	var m Message
	err := c.Hub.Wait(ctx, func(tx *hub.Tx) (_ bool, err error) {
		m, err = c.Next(tx, f)
		return m.ID != 0, err
	})
	if errors.Is(err, context.DeadlineExceeded) && !fault.Is(err, fault.Unconfirmed) {
		return fault.New(fault.TimedOut, "no unread mail came in time").WithHint("nothing was lost: run the command again to go on waiting")
	} else if err != nil {
		return err
	}
	return c.hand(context.WithoutCancel(ctx), m, ack, show)
}

// Next is the first unread message that matches, or the zero Message.
func (c Client) Next(tx *hub.Tx, f Filter) (Message, error) {
	box, err := c.mailbox(tx)
	if err != nil {
		return Message{}, err
	}
	if box.ID != 0 { // A shell has none until it first writes.
		tx.Concerns(int64(box.ID))
	}
	f.Unread = true
	s, _, err := f.page(tx, box.ID, Page{Limit: 1})
	if err != nil {
		return Message{}, err
	}
	return s.first(tx)
}

// LastWord is the newest message from a unit on its thread, acked or not, and whether
// any mail has gone to that unit since.
func LastWord(tx *hub.Tx, u unit.Unit) (m Message, answered bool, err error) {
	m, err = selection{ids: `SELECT max(id) FROM message WHERE sender = $1 AND thread = $2`, args: hub.Args{u.ID, u.Thread}}.first(tx)
	if err == nil {
		err = tx.Row(`SELECT EXISTS (SELECT 1 FROM delivery WHERE unit = $1 AND message > $2)`, u.ID, m.ID).Scan(&answered)
	}
	return m, answered, err
}

// hand keeps the order that matters: nothing is acked unseen.
func (c Client) hand(ctx context.Context, m Message, ack bool, show Show) error {
	if err := show(m); err != nil || !ack {
		return err
	}
	_, err := c.Ack(ctx, []ID{m.ID})
	return err
}

// Ack marks messages as handled, and wakes nobody. An unknown id acks none of
// them. One that was already acked is a conflict, and the others are acked.
func (c Client) Ack(ctx context.Context, ids []ID) (acked []ID, err error) {
	var conflicts []string
	err = c.open(ctx, c.Hub.Write, func(tx *hub.Tx, box unit.Unit) error {
		seen := map[ID]bool{}
		for _, id := range ids {
			if seen[id] {
				continue
			}
			seen[id] = true
			switch err := c.ack(tx, box, id); {
			case err == nil:
				acked = append(acked, id)
			case fault.Is(err, fault.Conflict):
				conflicts = append(conflicts, err.Error())
			default:
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(conflicts) > 0 {
		err = fault.New(fault.Conflict, "%s", strings.Join(conflicts, "; "))
	}
	return acked, err
}

func (c Client) ack(tx *hub.Tx, box unit.Unit, id ID) error {
	var thread, by string
	var sender unit.ID
	var at hub.Time
	found, err := hub.Found(tx.Row(`SELECT thread, sender, acked_at, `+handleOf(`acked_by`)+`
		FROM delivery, message WHERE message.id = $1 AND delivery.message = $1 AND delivery.unit = $2`, id, box.ID).Scan(&thread, &sender, &at, &by))
	switch {
	case err != nil:
		return err
	case !found:
		return c.notHere(tx, id)
	case at != 0:
		return fault.New(fault.Conflict, "%s was already acked by %s at %s", id, by, at)
	}
	actor := box
	if box.Kind == unit.Owner && !c.Caller.IsPerson() {
		if actor, err = c.Caller.Address(tx); err != nil {
			return err
		}
	}
	err = tx.Exec(`UPDATE delivery SET acked_at = $1, acked_by = $2 WHERE message = $3 AND unit = $4`, tx.Now, actor.ID, id, box.ID)
	if err != nil {
		return err
	}
	return count(tx, box.ID, thread, sender, Counts{Unread: -1})
}

// NextUnread is the oldest unread message in a mailbox, or the zero Message.
func NextUnread(tx *hub.Tx, box unit.ID, thread string, from unit.ID) (Message, error) {
	tx.Concerns(int64(box))
	filter := Filter{Thread: thread, Unread: true}
	if from != 0 {
		filter.From = from.String()
	}
	page, _, err := filter.page(tx, box, Page{Limit: 1})
	if err != nil {
		return Message{}, err
	}
	return page.first(tx)
}

// Get loads a message with every recipient's receipt. A missing one is a NotFound fault.
func Get(tx *hub.Tx, id ID) (Message, error) {
	m, err := one(id, 0).first(tx)
	if err != nil {
		return Message{}, err
	}
	if m.ID == 0 {
		return Message{}, fault.New(fault.NotFound, "there is no message %s", id)
	}
	return m, nil
}

// Ack marks a message in a mailbox as handled by a unit. It is a NotFound fault if the message
// is not in the mailbox, and a Conflict if it has been acked already.
func Ack(tx *hub.Tx, box, by unit.ID, id ID) error {
	if err := (Client{}).ack(tx, unit.Unit{ID: box}, id); err != nil {
		return err
	}
	return tx.Exec(`UPDATE delivery SET acked_by = $1 WHERE message = $2 AND unit = $3`, by, id, box)
}
