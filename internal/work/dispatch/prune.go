package dispatch

import (
	"context"
	"time"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
)

// recordsPerStep is how many records are pruned under one write lock.
const recordsPerStep = 100

// Prune deletes the records of the dispatches that finished longer ago than age.
func Prune(ctx context.Context, h *hub.Hub, age time.Duration) error {
	var after unit.ID
	for {
		var workers []unit.ID
		err := h.Write(ctx, func(tx *hub.Tx) (err error) {
			workers, err = hub.All(tx, hub.Value[unit.ID],
				`SELECT unit FROM dispatch WHERE unit > $1 ORDER BY unit`+hub.Limit(recordsPerStep), after)
			if err != nil {
				return err
			}
			return deleteFinished(tx, workers, tx.Now.Add(-age))
		})
		if err != nil || len(workers) < recordsPerStep {
			return err
		}
		after = workers[len(workers)-1]
		hub.LetOthersWrite()
	}
}

func deleteFinished(tx *hub.Tx, workers []unit.ID, before hub.Time) error {
	var finished []unit.ID
	for _, id := range workers {
		isFinished, err := finishedBefore(tx, id, before)
		if err != nil {
			return err
		}
		if isFinished {
			finished = append(finished, id)
		}
	}
	return tx.Exec(`DELETE FROM dispatch WHERE ` + hub.In(`unit`, finished))
}

// finishedBefore reports whether a worker ended before a time, and left nothing to collect or close.
func finishedBefore(tx *hub.Tx, id unit.ID, before hub.Time) (bool, error) {
	worker, err := unit.Get(tx, id)
	if err != nil {
		return false, err
	}
	if worker.HoldsHandle() || worker.NeedsClosing() || worker.Since() >= before {
		return false, nil
	}
	stored, _, err := loadRecord(tx, id)
	if err != nil {
		return false, err
	}
	if stored.Journal != nil && stored.Journal.isInUseSince(before, tx.Now) { // The other workers' results are there too.
		return false, nil
	}
	counts, err := mail.Count(tx, worker.Parent, worker.Thread, worker.ID)
	return counts.Unread == 0, err
}
