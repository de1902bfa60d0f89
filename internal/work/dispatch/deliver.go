package dispatch

import (
	"context"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
)

// delivery is a message in a mailbox.
type delivery struct {
	mailbox unit.ID
	message mail.ID
}

// deliver shows the results, and only then acks the messages that they came from.
func (d Dispatcher) deliver(ctx context.Context, results []Result, show Show) error {
	batch := newBatch(results)
	if err := show(batch); err != nil {
		return err
	}
	for _, result := range results {
		if result.source.message == 0 {
			continue
		}
		if err := d.ack(context.WithoutCancel(ctx), result.source); err != nil {
			return err
		}
	}
	return batch.failure()
}

// ack marks a message as handled by the caller, unless it has been acked or withdrawn already.
func (d Dispatcher) ack(ctx context.Context, handled delivery) error {
	err := d.Hub.Write(ctx, func(tx *hub.Tx) error {
		by, err := d.Caller.Address(tx)
		if err != nil {
			return err
		}
		return mail.Ack(tx, handled.mailbox, by.ID, handled.message)
	})
	if fault.Is(err, fault.Conflict) {
		return nil
	}
	return err
}
