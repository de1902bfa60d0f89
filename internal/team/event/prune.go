package event

import "github.com/parley/parley/internal/sys/hub"

// Prunable offers old events for pruning.
var Prunable = hub.Prunable{Table: "event", Delete: Prune}

// Prune deletes a span's events from before a time.
func Prune(tx *hub.Tx, span hub.Span, before hub.Time) (int64, error) {
	return tx.Change(`DELETE FROM event WHERE t < $1 AND `+span.Holds(`id`), before)
}
