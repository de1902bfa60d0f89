package mail

import (
	"cmp"
	"context"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/team/unit"
)

// Client is a caller's way in to the mail.
type Client struct {
	Hub    *hub.Hub
	Caller caller.Principal
	// Owner, if set, names the owner whose mailbox the caller wants to use.
	Owner string
}

// ParentOf is the client that reads what a child sends to its parent.
func ParentOf(tx *hub.Tx, c Client, child unit.Unit) (Client, error) {
	parent, err := unit.Get(tx, child.Parent)
	if parent.Kind == unit.Owner {
		c.Owner = parent.Handle
	} else if c.Caller.IsPerson() {
		c.Caller.Kind = caller.Script
	}
	return c, err
}

// forOwner reports whether the mailbox in use is an owner's. For a person it
// is; for anyone else only when asked for.
func (c Client) forOwner() bool { return c.Owner != "" || c.Caller.IsPerson() }

func (c Client) mailbox(tx *hub.Tx) (unit.Unit, error) {
	if c.forOwner() {
		return c.Caller.ActFor(tx, c.Owner)
	}
	if err := cmp.Or(c.Caller.Known(), c.warm()); err != nil {
		return unit.Unit{}, err
	}
	return c.Caller.Mailbox(tx)
}

func (c Client) warm() error {
	if c.Caller.Self.Kind == unit.OneShot {
		return fault.New(fault.Refused, "%s is a one-shot unit, and has no mailbox", c.Caller.Name()).
			WithHint("give your result as your final answer")
	}
	return nil
}

// open runs fn on the mailbox in a transaction: the hub's Read or Write.
func (c Client) open(ctx context.Context, in func(context.Context, func(*hub.Tx) error) error, fn func(*hub.Tx, unit.Unit) error) error {
	return in(ctx, func(tx *hub.Tx) error {
		box, err := c.mailbox(tx)
		if err != nil {
			return err
		}
		return fn(tx, box)
	})
}

// find loads a message that the mailbox received, or will get the answers to.
func (c Client) find(tx *hub.Tx, s selection, id ID) (Message, error) {
	m, err := s.first(tx)
	if _, received := m.receipt(s.box); err != nil || received || m.ID != 0 && m.replyTo == s.box {
		return m, err
	}
	return Message{}, c.notHere(tx, id)
}

// notHere explains why a message is not in the mailbox.
func (c Client) notHere(tx *hub.Tx, id ID) error {
	missing := fault.New(fault.NotFound, "%s is not in this mailbox", id).WithHint("list it with: parley mail inbox")
	owner, err := hub.Value[string](tx.Row(`SELECT handle FROM unit, delivery
		WHERE message = $1 AND unit.id = delivery.unit AND kind = 'owner' LIMIT 1`, id))
	found, err := hub.Found(err)
	if err != nil {
		return err
	}
	if found && !c.Caller.IsChild() {
		missing.Hint = "it is the owner's mail; when acting for them, add: --owner " + owner
	}
	return missing
}
