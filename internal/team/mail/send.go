package mail

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

// Send stores a message for handles, @children or @all. If any name is wrong,
// nobody gets it.
func (c Client) Send(ctx context.Context, names []string, d Draft) (Sent, error) {
	if len(names) == 0 {
		return Sent{}, fault.New(fault.Usage, "the message has no recipient").WithHint("give --to HANDLE; list them with: parley unit who")
	}
	return c.post(ctx, d, func(tx *hub.Tx, _ *Draft) (to []unit.Unit, err error) {
		for _, name := range names {
			units, err := c.Caller.Expand(tx, name)
			if err != nil {
				return nil, err
			}
			to = append(to, units...)
		}
		return to, nil
	})
}

// post stores a draft from the caller for whomever route finds.
func (c Client) post(ctx context.Context, d Draft, route func(*hub.Tx, *Draft) ([]unit.Unit, error)) (sent Sent, err error) {
	if err := cmp.Or(d.Check(), c.warm()); err != nil {
		return sent, err
	}
	err = c.Hub.Write(ctx, func(tx *hub.Tx) error {
		sender, err := c.sender(tx)
		if err != nil {
			return err
		}
		if sent, err = repeated(tx, sender, d.Key); err != nil || sent.Repeated {
			return err
		}
		to, err := route(tx, &d)
		if err != nil {
			return err
		}
		sent, err = Store(tx, sender, distinct(to), d)
		return err
	})
	return sent, err
}

func (c Client) sender(tx *hub.Tx) (Sender, error) {
	self, err := c.Caller.Address(tx)
	if err != nil || !c.forOwner() {
		return Sender{From: self}, err
	}
	owner, err := c.mailbox(tx)
	switch {
	case c.Owner == "":
		// A person reads the owner's mailbox, so that is where answers belong.
		// With no owner to be found, they stay on the thread.
		return Sender{From: self, ReplyTo: owner.ID}, nil
	case c.Caller.IsPerson():
		return Sender{From: owner}, err
	}
	return Sender{From: owner, Via: self.ID}, err
}

func distinct(units []unit.Unit) []unit.Unit {
	seen := map[unit.ID]bool{}
	return slices.DeleteFunc(units, func(u unit.Unit) bool {
		again := seen[u.ID]
		seen[u.ID] = true
		return again
	})
}

// repeated finds the message that the sender has already sent under this key.
func repeated(tx *hub.Tx, sender Sender, key string) (Sent, error) {
	if key == "" {
		return Sent{}, nil
	}
	m, err := selection{
		ids:  `SELECT id FROM message WHERE sender = $1 AND idem = $2 AND idem <> ''`,
		args: hub.Args{sender.From.ID, key},
	}.first(tx)
	sent := Sent{Message: m, Author: cmp.Or(sender.Via, sender.From.ID), Repeated: m.ID != 0}
	for _, r := range m.Receipts {
		u, err := unit.Get(tx, r.unit)
		if err != nil {
			return sent, err
		}
		sent.To = append(sent.To, u)
	}
	return sent, err
}

// Reply answers a message on its thread, and with ack also acks it: both or
// neither. A reply to one's own message goes to the same recipients.
func (c Client) Reply(ctx context.Context, id ID, d Draft, ack bool) (Sent, error) {
	// Out of the owner's mailbox, a person answers as the owner.
	if err := c.open(ctx, c.Hub.Read, func(_ *hub.Tx, box unit.Unit) error {
		if box.Kind == unit.Owner {
			c.Owner = box.Handle
		}
		return nil
	}); err != nil {
		return Sent{}, err
	}
	return c.post(ctx, d, func(tx *hub.Tx, d *Draft) ([]unit.Unit, error) {
		box, err := c.mailbox(tx)
		if err != nil {
			return nil, err
		}
		s := one(id, box.ID)
		s.brief = true
		m, err := c.find(tx, s, id)
		if err != nil {
			return nil, err
		}
		d.Thread = m.Thread
		if d.Subject == "" && m.Subject != "" {
			d.Subject = text.Cut("Re: "+strings.TrimPrefix(m.Subject, "Re: "), maxSubject)
		}
		if ack {
			if err := c.ack(tx, box, id); err != nil {
				return nil, err
			}
		}
		return answerTo(tx, m, box.ID)
	})
}

func answerTo(tx *hub.Tx, m Message, box unit.ID) (to []unit.Unit, err error) {
	if _, received := m.receipt(box); received {
		m.Receipts = []Receipt{{unit: m.replyTo}}
	}
	for _, r := range m.Receipts {
		u, err := unit.Get(tx, r.unit)
		if err != nil {
			return nil, err
		}
		to = append(to, u)
	}
	return to, nil
}
