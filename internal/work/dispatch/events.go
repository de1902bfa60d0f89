package dispatch

import (
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/event"
	"github.com/parley/parley/internal/team/unit"
)

// logStart writes the dispatch.started event, and gives the record that it describes.
func (d Dispatcher) logStart(tx *hub.Tx, worker unit.Unit, r Request) (record, error) {
	started := newRecord(tx.Now, r.Limits)
	started.BriefName = r.name
	return started, event.Log(tx, worker.Author(), event.DispatchStart, event.Data{
		"id":       worker.ID,
		"strategy": r.Via,
		"by":       d.Caller.Name(),
		"role":     r.Worker.Role.Name,
		"began":    started.Began,
		"deadline": started.Deadline,
		"schema":   started.Schema,
	})
}

// logEnd writes the event for a verdict, after budget.exceeded if the worker ran out of time.
func logEnd(tx *hub.Tx, worker unit.Unit, started record, v Verdict) error {
	if v == TimedOut {
		err := event.Log(tx, worker.Author(), event.BudgetExceeded, event.Data{
			"budget": "seconds",
			"limit":  started.secondsUntil(hub.Time(started.Deadline)),
			"used":   started.secondsUntil(tx.Now),
		})
		if err != nil {
			return err
		}
	}
	return event.Log(tx, worker.Author(), event.DispatchEnd, event.Data{"id": worker.ID, "verdict": v})
}
