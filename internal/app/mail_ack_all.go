package app

import (
	"context"
	"slices"

	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/work/attention"
)

// acksPerWrite keeps each transaction short.
const acksPerWrite = 500

// AckedAll is what AckAll has done.
type AckedAll struct {
	Acked []mail.ID `json:"acked"`
	// Undecided are the requests for approval among them, which still wait for a decision.
	Undecided []mail.ID `json:"undecided,omitempty"`
	// Dismissed are the others among them that needed the person, such as questions.
	Dismissed []attention.Item `json:"dismissed,omitempty"`
}

// AckAll acks the mail that is unread as it begins, and that the caller's inbox would show. After
// an error, the result says what had been acked by then.
func (m Mail) AckAll(ctx context.Context) (AckedAll, error) {
	var mailbox unit.Unit
	var batches []mail.Batch
	var items []attention.Item
	err := m.view(ctx, func(tx *hub.Tx, box unit.Unit, scope git.Scope) (err error) {
		mailbox = box
		batches, err = mail.UnreadBatches(tx, box.ID, scope, acksPerWrite)
		if err != nil {
			return err
		}
		items, err = attention.List(tx, attention.Filter{Scope: scope})
		return err
	})
	if err != nil {
		return AckedAll{}, err
	}
	acked, err := m.ackInBatches(ctx, mailbox, batches)
	result := AckedAll{Acked: acked}
	for _, item := range items {
		if item.Message == nil {
			continue
		}
		_, isAcked := slices.BinarySearch(acked, item.Message.ID)
		switch {
		case isAcked && item.Kind == attention.Approval:
			result.Undecided = append(result.Undecided, item.Message.ID)
		case isAcked:
			result.Dismissed = append(result.Dismissed, item)
		}
	}
	return result, err
}

func (m Mail) ackInBatches(ctx context.Context, box unit.Unit, batches []mail.Batch) ([]mail.ID, error) {
	acked := []mail.ID{}
	for _, batch := range batches {
		if len(acked) > 0 {
			hub.LetOthersWrite()
		}
		done, err := write(ctx, m.app, func(tx *hub.Tx) ([]mail.ID, error) {
			by, err := m.acker(tx, box)
			if err != nil {
				return nil, err
			}
			return batch.Ack(tx, by)
		})
		if err != nil {
			return acked, err
		}
		acked = append(acked, done...)
	}
	return acked, nil
}
