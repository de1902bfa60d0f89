package mail

import (
	"cmp"
	"context"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/team/unit"
)

// Client is for callers that have yet to use the functions that take a transaction.
type Client struct {
	Hub    *hub.Hub
	Caller caller.Principal
	box    unit.ID
}

// ParentOf is the client that reads what a child sends to its parent.
func ParentOf(_ *hub.Tx, c Client, child unit.Unit) (Client, error) {
	c.box = child.Parent
	return c, nil
}

// Next is FirstUnread in the mailbox of ParentOf.
func (c Client) Next(tx *hub.Tx, f Filter) (Message, error) { return FirstUnread(tx, c.box, f) }

// Ack acks messages in the mailbox of ParentOf.
func (c Client) Ack(ctx context.Context, ids []ID) ([]ID, error) {
	return ids, c.Hub.Write(ctx, func(tx *hub.Tx) error {
		for _, id := range ids {
			if err := Ack(tx, c.box, cmp.Or(c.Caller.Self.ID, c.box), id); err != nil {
				return err
			}
		}
		return nil
	})
}

// Read shows a message of the caller's own.
func (c Client) Read(ctx context.Context, id ID, _ bool, show Show) error {
	return c.Hub.Read(ctx, func(tx *hub.Tx) error {
		m, err := GetFrom(tx, c.Caller.Self.ID, id)
		if err != nil {
			return err
		}
		return show(m)
	})
}
