package dispatch

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

// maxThread is the most characters of a thread's name that are looked up.
const maxThread = 200

// record is what a dispatch holds its worker to. For a worker in a pane or in the background it is stored,
// so that a later command can go on waiting. It is stored as JSON, with the field names of the
// dispatch.started event, so that the migration from format 1 can copy that event's data.
type record struct {
	// Began and Deadline are Unix milliseconds.
	Began    int64  `json:"began"`
	Deadline int64  `json:"deadline"`
	Schema   string `json:"schema"`
	BriefName
	// JournalID is set for a worker in the background. Journal is set too if it is that worker's own id.
	JournalID int64    `json:"journal_id,omitempty"`
	Journal   *journal `json:"journal,omitempty"`
}

func newRecord(now hub.Time, limits Limits) record {
	return record{Began: int64(now), Deadline: int64(now.Add(limits.Timeout)), Schema: limits.Schema.Source}
}

// secondsUntil is the time from the start of the dispatch to t.
func (r record) secondsUntil(t hub.Time) float64 {
	return float64(t.Sub(hub.Time(r.Began))) / float64(time.Second)
}

func saveRecord(tx *hub.Tx, worker unit.ID, r record) error {
	return tx.Exec(`INSERT INTO dispatch (unit, record) VALUES ($1, $2) ON CONFLICT (unit) DO UPDATE SET record = $2`, worker, text.JSON(r))
}

func loadRecord(tx *hub.Tx, worker unit.ID) (r record, found bool, err error) {
	stored, err := hub.Value[string](tx.Row(`SELECT record FROM dispatch WHERE unit = $1`, worker))
	found, err = hub.Found(err)
	if !found {
		return record{}, false, err
	}
	if err := json.Unmarshal([]byte(stored), &r); err != nil {
		return record{}, false, fmt.Errorf("the record of the dispatch to %s is damaged: %w", worker, err)
	}
	return r, true, nil
}

// Resumable is a dispatch to a worker in a pane or in the background.
type Resumable struct {
	Worker unit.Unit
	record record
}

// Find finds a dispatch by its thread, or else by its worker's handle or id. A command that
// was killed may never have printed the thread.
func (d Dispatcher) Find(ctx context.Context, name string) (Resumable, error) {
	name = text.Line(name, maxThread)
	var resumable Resumable
	err := d.Hub.Read(ctx, func(tx *hub.Tx) error {
		worker, err := findWorker(tx, name)
		if err != nil {
			return err
		}
		stored, found, err := loadRecord(tx, worker.ID)
		if err != nil {
			return err
		}
		if !found {
			return fault.New(fault.NotFound, "no dispatch is on the thread %q, or has a worker of that name", name).
				WithHint("see your workers with: parley status")
		}
		resumable = Resumable{Worker: worker, record: stored}
		return nil
	})
	return resumable, err
}

// findWorker gives the zero Unit if no unit has this thread or name.
func findWorker(tx *hub.Tx, name string) (unit.Unit, error) {
	worker, err := unit.ByThread(tx, name)
	if err != nil || worker.ID != 0 {
		return worker, err
	}
	worker, err = unit.Find(tx, name)
	if fault.Is(err, fault.NotFound) || fault.Is(err, fault.Usage) {
		return unit.Unit{}, nil
	}
	return worker, err
}
