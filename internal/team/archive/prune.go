package archive

import (
	"context"
	"time"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/decision"
	"github.com/parley/parley/internal/team/event"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
)

// Pruning takes the write lock for stride ids at a time, and then leaves it free
// for long enough that a waiting sender or hook gets it.
const stride, breather = 1000, 2 * time.Millisecond

// Pruned counts what was deleted.
type Pruned struct {
	Messages  int64 `json:"messages"`
	Events    int64 `json:"events"`
	Decisions int64 `json:"decisions"`
}

// Prune deletes what is older than age, but never unread mail or a live decision.
// If it is interrupted, the hub is sound and partly pruned.
func Prune(ctx context.Context, h *hub.Hub, c unit.Caller, age time.Duration) (p Pruned, err error) {
	if err := mayKeep(c); err != nil {
		return p, err
	}
	if p.Messages, err = sweep(ctx, h, "message", age, mail.Prune); err == nil {
		p.Decisions, err = sweep(ctx, h, "decision", age, decision.Prune)
	}
	if err == nil {
		p.Events, err = sweep(ctx, h, "event", age, event.Prune)
	}
	return p, err
}

// sweep offers prune every row of a table but the last, which holds the next id.
func sweep(ctx context.Context, h *hub.Hub, table string, age time.Duration, prune func(*hub.Tx, hub.Span, hub.Time) (int64, error)) (total int64, err error) {
	var span hub.Span
	var last int64
	var before hub.Time
	err = h.Read(ctx, func(tx *hub.Tx) error {
		next, err := tx.NextID(table)
		last, before = next-1, tx.Now.Add(-age)
		return err
	})
	for ; err == nil && span.End < last; time.Sleep(breather) {
		err = h.Write(ctx, func(tx *hub.Tx) error {
			if err := tx.Row(`SELECT min(id) FROM `+table+` WHERE id >= $1`, span.End).Scan(&span.Start); err != nil {
				return err
			}
			span.End = min(span.Start+stride, last)
			n, err := prune(tx, span, before)
			total += n
			return err
		})
	}
	return total, err
}
