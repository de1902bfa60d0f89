package wake

import (
	"cmp"
	"context"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/event"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

// CheckNudge refuses words that cannot be an order.
func CheckNudge(words string) error {
	if strings.TrimSpace(words) == "" {
		return fault.New(fault.Usage, "the message is empty").WithHint("give --message 'TEXT', or --message-file PATH")
	}
	if err := text.Check("the message", text.Clean(strings.TrimSpace(words)), MaxNudge); err != nil {
		return fault.From(err).WithHint("send it as mail, and nudge with its id")
	}
	return nil
}

// Nudge gives a unit an order that has passed CheckNudge. It fails unless the order was
// taken or queued; if it was tried at all, the Outcome says how far it got.
func (s *Service) Nudge(ctx context.Context, u unit.Unit, from event.Author, words string) (Outcome, error) {
	order := Order{From: from.Agent, Words: strings.TrimSpace(words)}
	for {
		r := s.deliver(ctx, u, attempt{unit: u.ID, kind: forNudge, caller: order.From, words: order.Words, hooked: u.Hooked})
		var tryAgain bool
		err := s.Hub.Write(context.WithoutCancel(ctx), func(tx *hub.Tx) (err error) {
			u, err = unit.Load(tx, u.ID)
			if err != nil {
				return err
			}
			// A turn that has just ended has no next hook to deliver a queued order.
			tryAgain = r.status == Queued && u.Recorded() != unit.Busy
			if tryAgain {
				return nil
			}
			return recordNudge(tx, u, from, order, r.status)
		})
		switch {
		case r.status == Taken: // It stands, even if the log could not be written.
			return r.outcomeFor(u), nil
		case err != nil:
			return Outcome{}, err
		case tryAgain:
			continue
		case r.status == Queued:
			s.superviseAfter(u, r)
			return r.outcomeFor(u), nil
		}
		return r.outcomeFor(u), unconfirmed(u, r, "the nudge to "+u.Handle+" was not taken")
	}
}

func recordNudge(tx *hub.Tx, u unit.Unit, from event.Author, order Order, status Status) error {
	if status == Queued {
		if err := queueOrder(tx, u.ID, order); err != nil {
			return err
		}
	}
	return event.Log(tx, from, event.Nudged, event.Data{"to": u.Handle, "status": status, "message": order.Words})
}

// Clear gives an idle unit a new context, under the same handle.
func (s *Service) Clear(ctx context.Context, u unit.Unit) error {
	command := s.target(u).harness.TUI.Reset
	if command == "" {
		return fault.New(fault.Unconfirmed, "parley knows no command that clears %s, so it sent no key", u.Handle).
			WithHint("close it, and spawn another")
	}
	if r := s.deliver(ctx, u, attempt{unit: u.ID, kind: forClear, words: command}); r.status != Taken {
		return unconfirmed(u, r, u.Handle+" was not seen to clear")
	}
	return nil
}

func unconfirmed(u unit.Unit, r result, what string) error {
	hint := cmp.Or(r.fixFor(u), "see its screen with: parley unit read "+u.Handle)
	return fault.New(fault.Unconfirmed, "%s: %s", what, r.reason).WithHint("%s", hint)
}
