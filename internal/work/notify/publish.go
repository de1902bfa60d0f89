package notify

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/parley/parley/internal/sys/ntfy"
)

// The summary is published again no sooner than notify_after, within these bounds.
const (
	minSummaryPause = 3 * time.Second
	maxSummaryPause = time.Minute
)

// unknownSummary stands for the text of a summary that the server may or may not have taken.
const unknownSummary = "?"

// publish sends all that is waiting. Each thing is struck off only after the server has it, so
// after a kill it is sent again, and takes its own place.
func (r *round) publish(ctx context.Context) error {
	l := r.ledger
	topic := r.settings.Address.Topic
	for len(l.Withdrawals) > 0 {
		if err := r.settings.client().Withdraw(ctx, topic, l.Withdrawals[0]); err != nil {
			return err
		}
		l.Withdrawals = l.Withdrawals[1:]
	}
	for len(l.Notices) > 0 {
		if _, err := r.settings.client().Publish(ctx, l.Notices[0]); err != nil && !ntfy.IsRejected(err) {
			return err
		}
		l.Notices = l.Notices[1:]
	}
	for _, e := range l.inStage(queued) {
		if err := r.publishEntry(ctx, e); err != nil {
			return err
		}
	}
	return r.publishSummary(ctx)
}

func (r *round) publishEntry(ctx context.Context, e *entry) error {
	if err := r.checkPrivacy(ctx); err != nil {
		return err
	}
	item, _ := r.view.item(e.Item) // The plan has just kept it.
	card := cardFor(item, r.view, r.settings)
	if e.IsBare || r.settings.sendsOnlyTitles() {
		card = bareCard()
	}
	e.Offered = card.verdicts
	if e.takesAnswers() && e.Seed == "" {
		e.Seed = rand.Text()
		e.SentAt = r.view.now.Unix() // The server's own answer may be lost.
	}
	e.MayBeShown = true
	if err := r.ledger.save(); err != nil {
		return err
	}

	message := r.ledger.message(e, card, r.settings)
	stored, err := r.settings.client().Publish(ctx, message)
	// A server with a lower limit on size refuses the text, or makes an attachment of it.
	wasAltered := ntfy.IsRejected(err) || err == nil && stored.Text != strings.TrimSpace(message.Text)
	if wasAltered && !e.IsBare {
		e.IsBare = true
		return r.publishEntry(ctx, e)
	}
	if err != nil {
		return err
	}
	e.Stage = sent
	e.SentAt = stored.Time
	r.ledger.Recent = append(r.ledger.Recent, r.view.now)
	return r.ledger.save()
}

// publishSummary makes a sound only for an item that the person has not been told of.
func (r *round) publishSummary(ctx context.Context) error {
	l := r.ledger
	entries := l.inStage(folded, counted)
	if len(entries) == 0 {
		if l.Summary != "" {
			l.Summary = ""
			l.Withdrawals = append(l.Withdrawals, l.sequence(summaryName))
		}
		return nil
	}
	message := summaryOf(entries)
	message.Topic = r.settings.Address.Topic
	message.SequenceID = l.sequence(summaryName)
	hasNews := len(l.inStage(folded)) > 0
	if !hasNews {
		message.Priority = ntfy.Silent
	}
	isTooSoon := isWithin(min(max(r.view.after, minSummaryPause), maxSummaryPause), l.SummaryAt, r.view.now)
	if isTooSoon || !hasNews && message.Text == l.Summary {
		return nil
	}

	l.Summary = unknownSummary // Whatever becomes of the request, there may now be one to withdraw.
	if err := l.save(); err != nil {
		return err
	}
	_, err := r.settings.client().Publish(ctx, message)
	if ntfy.IsRejected(err) { // Its title has the count.
		bare := message
		bare.Text = seeTop
		_, err = r.settings.client().Publish(ctx, bare)
	}
	if err != nil {
		return err
	}
	l.Summary = message.Text
	l.SummaryAt = r.view.now
	for _, e := range entries {
		e.Stage = counted
	}
	return nil
}

// checkPrivacy is called before a secret is published or believed. If a topic has been opened, it
// turns answers off, and ends the round, since the plan was made with them on.
func (r *round) checkPrivacy(ctx context.Context) error {
	if r.isPrivacyChecked {
		return nil
	}
	isOpen, err := hasOpened(ctx, r.settings)
	if err != nil {
		return err
	}
	if !isOpen {
		r.isPrivacyChecked = true
		return nil
	}
	r.notice("exposure", "parley: answers are off", exposureProblem+"; "+exposureFix+".")
	if err := r.ledger.save(); err != nil {
		return err
	}
	if err := writePrivately(r.settings.exposureFile(), nil); err != nil {
		return err
	}
	return errExposed
}

// notice queues a message for the person. It takes the place of an earlier one of the same name.
func (r *round) notice(name, title, body string) {
	message := ntfy.Message{
		Topic:      r.settings.Address.Topic,
		SequenceID: r.ledger.sequence("notice " + name),
		Title:      title,
		Text:       body,
		Priority:   ntfy.High,
	}
	for i, waiting := range r.ledger.Notices {
		if waiting.SequenceID == message.SequenceID {
			r.ledger.Notices[i] = message
			return
		}
	}
	r.ledger.Notices = append(r.ledger.Notices, message)
}
