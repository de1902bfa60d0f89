package hub

import (
	"context"
	"time"

	"github.com/parley/parley/internal/fault"
)

// How long a read of Wait may go on after Wait's context has ended. The grace lets a
// deadline that has already passed have one read, and spares a healthy connection.
const (
	graceAfterDeadline = 3 * time.Second
	graceAfterCancel   = 250 * time.Millisecond
)

// Subscribe gives a channel that is signalled after any commit, and after a lost
// connection is restored. Signals that the receiver has not yet taken are merged. They
// stop when ctx ends, and the channel is never closed.
//
// A signal can be lost, and none passes a pooler in transaction mode, so a subscriber
// should also read the hub on a slow timer.
func (h *Hub) Subscribe(ctx context.Context) <-chan struct{} {
	return h.engine.subscribe(ctx, anyChange)
}

// Wait reads the hub now and after each change, until ready returns true or fails. If
// ctx ends first, Wait returns ctx's cause. After one read has succeeded, Wait outlasts
// an outage, and reports it only if the hub is still unreachable at ctx's deadline.
func (h *Hub) Wait(ctx context.Context, ready func(*Tx) (bool, error)) error {
	first, err := h.look(ctx, ready)
	if err != nil || first.done {
		return err
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	subscription, unsubscribe := context.WithCancel(ctx)
	defer unsubscribe()
	changed := h.engine.subscribe(subscription, first.topic)
	for {
		// The loop reads before it waits, because a change may precede the subscription.
		next, err := h.look(ctx, ready)
		isOutage := fault.Is(err, fault.Unconfirmed)
		if !isOutage && (err != nil || next.done) {
			return err
		}
		select {
		case <-changed:
		case <-time.After(h.options.timeouts.poll):
		case <-ctx.Done():
		}
		if ctx.Err() == nil {
			continue
		}
		if isOutage && !isCancelled(ctx) {
			return err
		}
		return context.Cause(ctx)
	}
}

// OutlastOutage calls attempt again for as long as it cannot reach the hub, or until ctx ends.
func OutlastOutage(ctx context.Context, attempt func() error) error {
	for {
		err := attempt()
		if !fault.Is(err, fault.Unconfirmed) || !sleep(ctx, time.Second) {
			return err
		}
	}
}

// lookResult is the outcome of one read of Wait.
type lookResult struct {
	done bool
	// topic is the narrowest one that covers what was read.
	topic string
}

func (h *Hub) look(ctx context.Context, ready func(*Tx) (bool, error)) (lookResult, error) {
	graced, cancel := withGrace(ctx)
	defer cancel()
	result := lookResult{topic: anyChange}
	err := h.Read(graced, func(tx *Tx) error {
		var err error
		result.done, err = ready(tx)
		if len(tx.topics) == 1 {
			result.topic = tx.topics[0]
		}
		return err
	})
	ranOutOfGrace := err != nil && graced.Err() != nil
	if !ranOutOfGrace {
		return result, err
	}
	if isCancelled(ctx) {
		return lookResult{}, context.Cause(ctx)
	}
	return lookResult{}, fault.New(fault.Unconfirmed, "the hub at %s did not answer in time: %w", h, context.Cause(ctx)).
		WithHint("check that the server is running and can be reached")
}

// withGrace gives a context that ends a little after ctx does.
func withGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	graced, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stopWatching := context.AfterFunc(ctx, func() {
		grace := graceAfterDeadline
		if isCancelled(ctx) {
			grace = graceAfterCancel
		}
		time.AfterFunc(grace, cancel)
	})
	return graced, func() {
		stopWatching()
		cancel()
	}
}
