package wake

import (
	"context"
	"fmt"
	"sync"

	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
)

// Receipt is what a sender is told: the message is stored, and this is how far each
// wake-up got.
type Receipt struct {
	ID         mail.ID   `json:"id"`
	Thread     string    `json:"thread"`
	Deliveries []Outcome `json:"deliveries"`
	Repeated   bool      `json:"repeated,omitempty"`
}

// Announce wakes the recipients of a stored message, all at once. Whatever happens, the
// message stays sent.
func (s *Service) Announce(ctx context.Context, sent mail.Sent) Receipt {
	outcomes := make([]Outcome, len(sent.To))
	var wakeUps sync.WaitGroup
	for i, recipient := range sent.To {
		wakeUps.Go(func() { outcomes[i] = s.announceTo(ctx, sent, recipient) })
	}
	wakeUps.Wait()
	return Receipt{ID: sent.ID, Thread: sent.Thread, Deliveries: outcomes, Repeated: sent.Repeated}
}

func (s *Service) announceTo(ctx context.Context, sent mail.Sent, recipient unit.Unit) Outcome {
	switch {
	case recipient.Kind != unit.Script && !recipient.Live():
		outcome := hasExited.outcomeFor(recipient)
		outcome.Warning = recipient.Handle + " has exited; the mail is kept for it"
		return outcome
	case sent.Repeated:
		return skipped("it was sent before").outcomeFor(recipient)
	case sent.Quiet:
		return skipped("--no-nudge").outcomeFor(recipient)
	case recipient.Kind == unit.Owner:
		return s.announceToOwner(ctx, sent, recipient)
	}
	return s.wakeForMessage(ctx, sent, recipient)
}

// announceToOwner runs the notify command, and wakes the session that has claimed the owner.
func (s *Service) announceToOwner(ctx context.Context, sent mail.Sent, owner unit.Unit) Outcome {
	notifyErr := s.notifyOwner(ctx, owner)
	outcome := s.wakeClaimant(ctx, sent, owner)
	outcome.To = owner.Handle
	if notifyErr != nil {
		outcome.Warning = notifyErr.Error()
	}
	return outcome
}

func (s *Service) wakeClaimant(ctx context.Context, sent mail.Sent, owner unit.Unit) Outcome {
	if owner.Claimant == 0 {
		return skipped(noPane.reason).outcomeFor(owner)
	}
	claimant, err := s.load(ctx, owner.Claimant)
	if err != nil {
		return withWarning(failure(err).outcomeFor(owner))
	}
	return s.wakeForMessage(ctx, sent, claimant)
}

func (s *Service) wakeForMessage(ctx context.Context, sent mail.Sent, u unit.Unit) Outcome {
	if u.ID == sent.Author {
		return skipped("it is the sender").outcomeFor(u)
	}
	r := s.deliver(ctx, u, attempt{unit: u.ID, kind: forMail, mailAt: sent.SentAt})
	s.superviseAfter(u, r)
	return withWarning(r.outcomeFor(u))
}

// superviseAfter asks for the supervisor if a wake-up has to be retried, reported or seen
// through. Even one that was taken may end with no hook, if its turn is interrupted.
func (s *Service) superviseAfter(u unit.Unit, r result) {
	canBeSeenThrough := r.status != Skipped && s.target(u).hasScreen()
	if r.fix != "" || canBeSeenThrough {
		s.Supervise()
	}
}

// withWarning adds a warning if the sender should not count on being heard soon.
func withWarning(o Outcome) Outcome {
	if o.Status != Deferred && o.Status != Failed && o.Fix == "" {
		return o
	}
	o.Warning = fmt.Sprintf("the mail is stored, but %s was not woken: %s", o.To, o.Reason)
	if o.Fix != "" {
		o.Warning += "; " + o.Fix
	}
	return o
}
