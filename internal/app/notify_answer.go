package app

import (
	"context"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/team/decision"
	"github.com/parley/parley/internal/team/dialog"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/work/attention"
	"github.com/parley/parley/internal/work/notify"
)

// phone is the place that the record gives for an answer through ntfy.
const phone = "the phone"

// applyFromPhone carries out an answer. Its secret has shown it to be the person's, so it acts
// as nobody's unit, whoever runs the supervisor.
func (a *App) applyFromPhone(ctx context.Context, answer notify.Answer) error {
	person := a.appFor(caller.WithoutHub(caller.Origin{}))
	switch answer.Item.Kind {
	case attention.Dialog:
		return person.answerDialogFromPhone(ctx, answer)
	case attention.Approval:
		return person.decideFromPhone(ctx, answer)
	case attention.Question:
		return person.replyFromPhone(ctx, answer)
	}
	return fault.New(fault.Usage, "that kind of item cannot be answered from a phone")
}

func (a *App) answerDialogFromPhone(ctx context.Context, answer notify.Answer) error {
	verdict := dialog.Deny
	if answer.Verdict == notify.Approve {
		verdict = dialog.Allow
	}
	_, err := a.answerDialogFrom(ctx, phone, answer.Item.UnitID.String(), dialog.Answer{Verdict: verdict, ID: answer.Item.Dialog.ID})
	return err
}

func (a *App) decideFromPhone(ctx context.Context, answer notify.Answer) error {
	decide := decision.Deny
	if answer.Verdict == notify.Approve {
		decide = decision.Approve
	}
	issued, err := write(ctx, a, func(tx *hub.Tx) (decision.Issued, error) {
		if err := answer.RequireUnchanged(tx); err != nil {
			return decision.Issued{}, err
		}
		sender, err := a.ownSender(tx)
		if err != nil {
			return decision.Issued{}, err
		}
		sender.ReplyTo = answer.Owner.ID
		issuer := decision.Issuer{Sender: sender, Author: a.caller.Author(), Place: phone}
		return decide(tx, issuer, answer.Item.Message.ID, decision.Grant{TTL: decision.DefaultTTL})
	})
	for _, sent := range issued.Mail {
		a.wake.Announce(ctx, sent)
	}
	return err
}

func (a *App) replyFromPhone(ctx context.Context, answer notify.Answer) error {
	question := *answer.Item.Message
	draft := question.ReplyDraft(mail.Draft{Body: answer.Words + "\n\n(Sent from " + phone + ".)"})
	if err := draft.Check(); err != nil {
		return err
	}
	sent, err := write(ctx, a, func(tx *hub.Tx) (mail.Sent, error) {
		if err := answer.RequireUnchanged(tx); err != nil {
			return mail.Sent{}, err
		}
		box, err := askedOwner(tx, question, answer.Owner)
		if err != nil {
			return mail.Sent{}, err
		}
		recipients, err := question.ReplyRecipients(tx, box.ID)
		if err != nil {
			return mail.Sent{}, err
		}
		if err := mail.MarkHandled(tx, box.ID, question.ID); err != nil {
			return mail.Sent{}, err
		}
		return mail.Store(tx, mail.Sender{From: box, Repository: question.Repository}, recipients, draft)
	})
	if err != nil {
		return err
	}
	a.wake.Announce(ctx, sent)
	return nil
}

// askedOwner is the mailbox that answers a question: the person's, or else the first that it was sent to.
func askedOwner(tx *hub.Tx, question mail.Message, person unit.Unit) (unit.Unit, error) {
	if question.WasSentTo(person.ID) {
		return person, nil
	}
	recipients, err := question.Recipients(tx)
	if err != nil {
		return unit.Unit{}, err
	}
	for _, u := range recipients {
		if u.Kind == unit.Owner || u.Kind == unit.Shell {
			return u, nil
		}
	}
	return unit.Unit{}, fault.New(fault.Conflict, "it was sent to no owner")
}
