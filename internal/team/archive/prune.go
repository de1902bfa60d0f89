package archive

import (
	"context"
	"time"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/decision"
	"github.com/parley/parley/internal/team/event"
)

// idsPerStep is how many ids are pruned under one write lock.
const idsPerStep = 1000

// Pruned counts what was deleted.
type Pruned struct {
	Messages  int64 `json:"messages"`
	Events    int64 `json:"events"`
	Decisions int64 `json:"decisions"`
	// Tasks is filled in by whoever prunes those.
	Tasks int64 `json:"tasks"`
}

// Prune deletes what is older than age, but never unread mail or a live decision.
// If it is interrupted, the hub is sound and partly pruned.
func Prune(ctx context.Context, h *hub.Hub, age time.Duration) (Pruned, error) {
	var pruned Pruned
	var err error
	// Messages go first, because a decision is kept for as long as the message that it answers.
	pruned.Messages, err = pruneTable(ctx, h, decision.PrunableMessages, age)
	if err != nil {
		return pruned, err
	}
	pruned.Decisions, err = pruneTable(ctx, h, decision.Prunable, age)
	if err != nil {
		return pruned, err
	}
	pruned.Events, err = pruneTable(ctx, h, event.Prunable, age)
	return pruned, err
}

// pruneTable offers the table's owner every row but the last, from which the next id is computed.
func pruneTable(ctx context.Context, h *hub.Hub, target hub.Prunable, age time.Duration) (int64, error) {
	var lastID int64
	var before hub.Time
	err := h.Read(ctx, func(tx *hub.Tx) error {
		nextID, err := tx.NextID(target.Table)
		lastID = nextID - 1
		before = tx.Now.Add(-age)
		return err
	})
	if err != nil {
		return 0, err
	}
	var total int64
	var span hub.Span
	for span.End < lastID {
		var deleted int64
		err := h.Write(ctx, func(tx *hub.Tx) error {
			start, err := tx.FirstIDFrom(target.Table, span.End)
			if err != nil {
				return err
			}
			span = hub.Span{Start: start, End: min(start+idsPerStep, lastID)}
			deleted, err = target.Delete(tx, span, before)
			return err
		})
		if err != nil {
			return total, err
		}
		total += deleted
		hub.LetOthersWrite()
	}
	return total, nil
}
