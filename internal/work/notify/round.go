package notify

import (
	"context"
	"errors"
	"time"

	"github.com/parley/parley/internal/sys/hub"
)

// round is one pass, under the ledger's lock: read the hub, plan, apply the answers, publish.
type round struct {
	Options
	settings settings
	ledger   *ledger
	view     view

	isPrivacyChecked bool
	// hasChangedHub is set once an answer has made the view out of date.
	hasChangedHub bool
}

// round does one round, and reports whether there will be more to do.
func (w *worker) round(ctx context.Context) (hasWork bool, err error) {
	if !IsOn() {
		w.listener.stop()
		w.inbox = nil
		return false, nil
	}
	unlock, err := lockLedger(ctx, w.Hub.Key())
	if err != nil {
		return false, err
	}
	defer unlock()
	r := round{Options: w.Options}
	r.settings, err = loadSettings()
	if err != nil || !r.settings.isOn() {
		return false, err
	}
	r.ledger, err = readLedger(w.Hub.Key(), r.settings)
	if err != nil {
		return false, err
	}
	if err := w.plan(ctx, &r); err != nil {
		return false, err
	}

	isResting := r.settings.ID == w.failedSetup && time.Now().Before(w.retryAt)
	if !isResting {
		w.noteOutcome(ctx, &r, w.exchange(ctx, &r))
	}
	if r.settings.Answers && r.ledger.awaitsAnswers(r.view.now) {
		w.listener.start(ctx, r.settings, w.Log)
	} else {
		w.listener.stop()
	}
	return r.ledger.hasWork(r.view.now) || r.view.hasUntold(), r.ledger.save()
}

// plan reads the hub and plans. If that means claiming an item, it plans again as the only
// writer, since another machine may be doing the same.
func (w *worker) plan(ctx context.Context, r *round) error {
	var err error
	r.view, err = w.readView(ctx, r.settings)
	if err != nil {
		return err
	}
	r.ledger.plan(r.view, r.settings)
	if len(r.ledger.claimChanges(r.view)) == 0 {
		return nil
	}
	return w.Hub.Write(ctx, func(tx *hub.Tx) (err error) {
		r.view, err = readView(tx, r.settings, r.view.after)
		if err != nil {
			return err
		}
		r.ledger.plan(r.view, r.settings)
		return writeClaims(tx, r.view.audience(), r.ledger.claimChanges(r.view))
	})
}

// exchange is the part of a round that needs the server.
func (w *worker) exchange(ctx context.Context, r *round) error {
	for len(w.inbox) > 0 {
		if err := r.receive(ctx, w.inbox[0]); err != nil {
			return err
		}
		w.inbox = w.inbox[1:]
		if !r.hasChangedHub {
			continue
		}
		r.hasChangedHub = false
		if err := w.plan(ctx, r); err != nil {
			return err
		}
	}
	return r.publish(ctx)
}

func (w *worker) noteOutcome(ctx context.Context, r *round, err error) {
	switch {
	case ctx.Err() != nil:
	case err == nil:
		w.backoff = 0
		r.ledger.Failure = ""
	case errors.Is(err, errExposed):
		w.Log.Error("notifications", "error", err)
	default:
		if err.Error() != r.ledger.Failure {
			w.Log.Error("notifications will be retried", "error", err)
		}
		r.ledger.Failure = err.Error()
		w.failedSetup = r.settings.ID
		w.retryAt = time.Now().Add(w.backoff.next())
	}
}
