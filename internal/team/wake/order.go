package wake

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/mux"
	"github.com/parley/parley/internal/team/event"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

// Limits on nudges, in characters. All that are queued fit in one hook's context.
const (
	MaxNudge  = 2000
	maxQueued = 2400
)

// Find returns a unit that the caller may give orders to.
func (w Waker) Find(ctx context.Context, name, verb string) (u unit.Unit, err error) {
	err = w.Hub.Read(ctx, func(tx *hub.Tx) error {
		if u, err = unit.Find(tx, name); err != nil {
			return err
		}
		if u.Kind == unit.Cold {
			return fault.New(fault.Refused, "%s is a one-shot unit, and hears nothing while it runs", u.Handle)
		}
		return w.Caller.Commands(u, verb)
	})
	return u, err
}

// Nudge gives a unit an order. It fails unless that was taken or queued.
func (w Waker) Nudge(ctx context.Context, name, words string) (Outcome, error) {
	if words = strings.TrimSpace(words); words == "" {
		return Outcome{}, fault.New(fault.Usage, "the message is empty").WithHint("give --message 'TEXT', or --message-file PATH")
	}
	if err := text.Check("the message", text.Clean(words), MaxNudge); err != nil {
		return Outcome{}, fault.From(err).WithHint("send it as mail, and nudge with its id")
	}
	u, err := w.Find(ctx, name, "nudge")
	if err != nil {
		return Outcome{}, err
	}
	r := ring{unit: u.ID, kind: nudge, caller: w.Caller.Name(), words: words, hooked: u.Hooked}
	var o Outcome
	for again := true; again; {
		o = outcome(u, w.deliver(ctx, u, r))
		err := w.Hub.Write(context.WithoutCancel(ctx), func(tx *hub.Tx) (err error) {
			if u, err = unit.Get(tx, u.ID); err != nil {
				return err
			}
			// A turn that has just ended has no next hook.
			if again = o.Status == Queued && u.Reported != unit.Busy; again {
				return nil
			}
			if o.Status == Queued {
				err = r.queue(tx)
			}
			return cmp.Or(err, event.Log(tx, w.Caller.Author(), event.Nudged, event.Data{"to": u.Handle, "status": o.Status, "message": words}))
		})
		if err != nil && o.Status != Taken {
			return Outcome{}, err
		}
	}
	if o.Status == Queued && w.needsWatcher(u, o, 0) {
		_ = w.Background("--for", u.ID.String(), "--until-rung") // Its next hook will do otherwise.
	}
	if o.Status != Taken && o.Status != Queued {
		return o, unconfirmed(o, "the nudge to %s was not taken: %s")
	}
	return o, nil
}

func (r ring) queue(tx *hub.Tx) error {
	size, err := hub.Value[int](tx.Row(`SELECT coalesce(sum(length(words) + 100), 0) FROM ring WHERE unit = $1 AND kind = 'queued'`, r.unit))
	if err != nil {
		return err
	}
	if size > 0 && size+len(r.words) > maxQueued {
		return fault.New(fault.Unconfirmed, "it is busy, and has too many orders waiting to take this one").WithHint("send it as mail")
	}
	if err := (Order{r.caller, r.words}).queue(tx, r.unit); err != nil {
		return err
	}
	return makeDue(tx, r.unit)
}

// queue keeps an order for a unit's next hook.
func (o Order) queue(tx *hub.Tx, id unit.ID) error {
	return ring{unit: id, kind: queued, caller: o.From, words: o.Words, token: newToken()}.insert(tx, tx.Now)
}

func makeDue(tx *hub.Tx, id unit.ID) error {
	return tx.Exec(`UPDATE unit SET due = $2 WHERE id = $1`, id, tx.Now)
}

func unconfirmed(o Outcome, format string) error {
	return fault.New(fault.Unconfirmed, format, o.To, o.Reason).WithHint("%s", cmp.Or(o.Fix, "see its screen with: parley unit read "+o.To))
}

// Clear gives a unit a new context, under the same handle.
func (w Waker) Clear(ctx context.Context, name string) (unit.Unit, error) {
	u, err := w.Find(ctx, name, "clear")
	if err != nil {
		return u, err
	}
	command := w.target(u).harness.TUI.Reset
	if command == "" {
		return u, fault.New(fault.Unconfirmed, "parley knows no command that clears %s, so it sent no key", u.Handle).
			WithHint("close it, and spawn another")
	}
	if err := w.deliver(ctx, u, ring{unit: u.ID, kind: reset, words: command}); err != nil {
		return u, unconfirmed(outcome(u, err), "%s was not seen to clear: %s")
	}
	return u, nil
}

// Focus shows a unit's pane, and reports false if no client is attached to see it.
func (w Waker) Focus(ctx context.Context, name string) (u unit.Unit, shown bool, err error) {
	if u, err = w.paned(ctx, name); err != nil {
		return u, false, err
	}
	if err = u.Pane.Focus(ctx); err != nil && !errors.Is(err, mux.ErrNoClient) {
		return u, false, fault.New(fault.Unconfirmed, "%s was not brought into view: %w", u.Handle, err)
	}
	return u, err == nil, nil
}

// Screen gives what a unit's pane shows.
func (w Waker) Screen(ctx context.Context, name string) (string, error) {
	u, err := w.paned(ctx, name)
	if err != nil {
		return "", err
	}
	view, err := u.Pane.Look(ctx)
	if err != nil {
		return "", fault.New(fault.Unconfirmed, "cannot read the screen of %s: %w", u.Handle, err)
	}
	return view.String(), nil
}

func (w Waker) paned(ctx context.Context, name string) (u unit.Unit, err error) {
	err = w.Hub.Read(ctx, func(tx *hub.Tx) error {
		u, err = unit.Find(tx, name)
		return cmp.Or(w.Caller.Known(), err)
	})
	if err == nil && (u.Pane.IsZero() || u.Process.Elsewhere()) {
		err = fault.New(fault.Unconfirmed, "%s has no pane on this machine", u.Handle)
	}
	return u, err
}
