package app

import (
	"cmp"
	"context"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/decision"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/wake"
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
		return storeOnce(tx, sender, d.AddressedTo(names...), func() ([]unit.Unit, error) { return m.expand(tx, names) })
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

// ReplyOptions say what else a reply does.
type ReplyOptions struct {
	// Ack also acks the message that is answered: both happen, or neither.
	Ack bool
}

// Reply answers a message on its thread, and wakes the recipients.
func (m Mail) Reply(ctx context.Context, id mail.ID, d mail.Draft, options ReplyOptions) (wake.Receipt, error) {
	var warning string
	receipt, err := m.app.storeAndWake(ctx, sendMail, d, func(tx *hub.Tx) (mail.Sent, error) {
		box, err := m.mailbox(tx)
		if err != nil {
			return mail.Sent{}, err
		}
		original, err := m.get(tx, box, id)
		if err != nil {
			return mail.Sent{}, err
		}
		warning, err = m.replyWarning(tx, box, original)
		if err != nil {
			return mail.Sent{}, err
		}
		sent, err := m.storeReply(tx, box, original, d)
		switch {
		case err != nil || sent.Repeated:
			return sent, err
		case options.Ack:
			return sent, m.ack(tx, box, id)
		case original.IsQuestion():
			return sent, mail.MarkHandled(tx, box.ID, id)
		}
		return sent, nil
	})
	if err != nil {
		return wake.Receipt{}, err
	}
	addWarning(&receipt.Deliveries[0], warning)
	return receipt, nil
}

func (m Mail) storeReply(tx *hub.Tx, box unit.Unit, original mail.Message, d mail.Draft) (mail.Sent, error) {
	sender, err := m.app.senderFrom(tx, box)
	if err != nil {
		return mail.Sent{}, err
	}
	if box.Kind == unit.Owner || sender.Repository == "" { // An owner answers from wherever they happen to be.
		sender.Repository = cmp.Or(original.Repository, sender.Repository)
	}
	draft := original.ReplyDraft(d).AddressedTo("the sender of " + original.ID.String())
	return storeOnce(tx, sender, draft, func() ([]unit.Unit, error) { return original.ReplyRecipients(tx, box.ID) })
}

// replyWarning is for whoever replies to a request for approval. It is empty for other mail, and
// once the request has its decision.
func (m Mail) replyWarning(tx *hub.Tx, box unit.Unit, request mail.Message) (string, error) {
	if !request.WasSentTo(box.ID) {
		return "", nil
	}
	howToDecide, err := m.howToDecide(tx, request)
	if err != nil || howToDecide == "" {
		return "", err
	}
	return "a reply approves nothing, and " + request.ID.String() + " still waits. " + howToDecide, nil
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

// storeOnce stores a draft that the caller wrote, unless it has already done so under the draft's key.
// A repeat does not look for the recipients.
func storeOnce(tx *hub.Tx, sender mail.Sender, d mail.Draft, findRecipients func() ([]unit.Unit, error)) (mail.Sent, error) {
	earlier, err := mail.SentWithKey(tx, sender, d)
	if err != nil || earlier.Repeated {
		return earlier, err
	}
	recipients, err := findRecipients()
	if err != nil {
		return mail.Sent{}, err
	}
	d.PassedOn = sender.Via != 0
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

// ownSender is the caller under its own name. A person's is the owner's, whose mailbox they read.
// If there is no one owner to choose, it is their shell's, and answers stay on the thread.
func (a *App) ownSender(tx *hub.Tx) (mail.Sender, error) {
	self, err := a.caller.OwnOwner(tx)
	if err != nil {
		return mail.Sender{}, err
	}
	if self.ID == 0 {
		self, err = a.caller.Address(tx)
	}
	return mail.Sender{From: self, Repository: a.caller.Repository(tx)}, err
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
