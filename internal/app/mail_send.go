package app

import (
	"context"
	"slices"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/team/decision"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/wake"
	"github.com/parley/parley/internal/text"
)

// Send stores a message for handles, @children or @all, and wakes the recipients. If any name
// is wrong, nobody gets the message.
func (m Mail) Send(ctx context.Context, names []string, d mail.Draft) (wake.Receipt, error) {
	if len(names) == 0 {
		return wake.Receipt{}, fault.New(fault.Usage, "the message has no recipient").
			WithHint("give --to HANDLE; list them with: parley unit who")
	}
	return m.app.storeAndWake(ctx, sendMail, d, func(tx *hub.Tx) (mail.Sent, error) {
		sender, err := m.sender(tx)
		if err != nil {
			return mail.Sent{}, err
		}
		earlier, err := mail.SentWithKey(tx, sender, d)
		if err != nil {
			return mail.Sent{}, err
		}
		if earlier.Repeated {
			return earlier, requireSentTo(tx, earlier, names)
		}
		recipients, err := m.expand(tx, names)
		if err != nil {
			return mail.Sent{}, err
		}
		return decision.Ask(tx, sender, recipients, d)
	})
}

func (m Mail) expand(tx *hub.Tx, names []string) ([]unit.Unit, error) {
	var recipients []unit.Unit
	for _, name := range names {
		units, err := m.app.caller.Recipients(tx, name)
		if err != nil {
			return nil, err
		}
		recipients = append(recipients, units...)
	}
	return distinctBy(recipients, func(u unit.Unit) unit.ID { return u.ID }), nil
}

// requireSentTo refuses a repeat that names a unit which did not get the earlier message. A
// repeat succeeds even if its recipients have gone, or its groups have changed.
func requireSentTo(tx *hub.Tx, earlier mail.Sent, names []string) error {
	for _, name := range names {
		hadTheHandle := slices.ContainsFunc(earlier.To, func(u unit.Unit) bool { return text.Fold(u.Handle) == text.Fold(name) })
		if caller.IsGroup(name) || hadTheHandle {
			continue
		}
		named, err := unit.Find(tx, name)
		if err != nil {
			return err
		}
		if err := earlier.RequireRecipients(named); err != nil {
			return err
		}
	}
	return nil
}

// ReplyOptions say what else a reply does.
type ReplyOptions struct {
	// Ack also acks the message that is answered: both happen, or neither.
	Ack bool
}

// Reply answers a message on its thread, and wakes the recipients.
func (m Mail) Reply(ctx context.Context, id mail.ID, d mail.Draft, options ReplyOptions) (wake.Receipt, error) {
	return m.app.storeAndWake(ctx, sendMail, d, func(tx *hub.Tx) (mail.Sent, error) {
		box, err := m.mailbox(tx)
		if err != nil {
			return mail.Sent{}, err
		}
		sender, err := m.app.senderFrom(tx, box)
		if err != nil {
			return mail.Sent{}, err
		}
		original, err := mail.GetFrom(tx, box.ID, id)
		if err != nil {
			return mail.Sent{}, m.hintAtOwner(tx, id, err)
		}
		recipients, err := original.ReplyRecipients(tx, box.ID)
		if err != nil {
			return mail.Sent{}, err
		}
		sent, err := storeOnce(tx, sender, recipients, original.ReplyDraft(d))
		if err != nil || sent.Repeated || !options.Ack {
			return sent, err
		}
		return sent, m.ack(tx, box, id)
	})
}

// storeAndWake checks a draft, runs store in a writing transaction, and wakes the recipients.
func (a *App) storeAndWake(ctx context.Context, act action, d mail.Draft, store func(*hub.Tx) (mail.Sent, error)) (wake.Receipt, error) {
	if err := d.Check(); err != nil {
		return wake.Receipt{}, err
	}
	if err := a.require(act); err != nil {
		return wake.Receipt{}, err
	}
	sent, err := write(ctx, a, store)
	if err != nil {
		return wake.Receipt{}, err
	}
	return a.wake.Announce(ctx, sent), nil
}

// storeOnce stores a draft, unless the sender has already sent it to these recipients under its key.
func storeOnce(tx *hub.Tx, sender mail.Sender, recipients []unit.Unit, d mail.Draft) (mail.Sent, error) {
	earlier, err := mail.SentWithKey(tx, sender, d)
	if err != nil {
		return mail.Sent{}, err
	}
	if earlier.Repeated {
		return earlier, earlier.RequireRecipients(recipients...)
	}
	return decision.Ask(tx, sender, recipients, d)
}

// sender is the owner that the caller names, or else the caller.
func (m Mail) sender(tx *hub.Tx) (mail.Sender, error) {
	if m.owner == "" {
		return m.app.ownSender(tx)
	}
	owner, err := m.mailbox(tx)
	if err != nil {
		return mail.Sender{}, err
	}
	return m.app.senderFrom(tx, owner)
}

// ownSender is the caller under its own name. A person reads the owner's mailbox, so answers
// to a person go there. If there is no one owner to choose, they stay on the thread.
func (a *App) ownSender(tx *hub.Tx) (mail.Sender, error) {
	self, err := a.caller.Address(tx)
	sender := mail.Sender{From: self, Repository: a.caller.Repository(tx)}
	if err != nil || !a.caller.IsPerson() {
		return sender, err
	}
	owner, err := a.caller.ResolveOwner(tx, "")
	if err != nil && !isNoOwnerChosen(err) {
		return mail.Sender{}, err
	}
	sender.ReplyTo = owner.ID
	return sender, nil
}

// isNoOwnerChosen reports whether ResolveOwner found no owner, or several.
func isNoOwnerChosen(err error) bool {
	return fault.Is(err, fault.NotFound) || fault.Is(err, fault.Usage)
}

// senderFrom is the caller writing from a mailbox. From an owner's, a person writes as the
// owner, and any other caller is named as the writer.
func (a *App) senderFrom(tx *hub.Tx, box unit.Unit) (mail.Sender, error) {
	if box.Kind != unit.Owner {
		return a.ownSender(tx)
	}
	sender := mail.Sender{From: box, Repository: a.caller.Repository(tx)}
	if a.caller.IsPerson() {
		return sender, nil
	}
	self, err := a.caller.Address(tx)
	sender.Via = self.ID
	return sender, err
}
