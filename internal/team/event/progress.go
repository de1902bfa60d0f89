package event

import (
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/text"
)

// Progress sums up a unit's events. It is updated as each one is stored, so that reading
// it never walks the log.
type Progress struct {
	Task  string
	Phase string
	// Waiting is the prompt of an awaiting-input event, until a later event ends the wait.
	Waiting string
	// Seen is the time of the unit's latest event.
	Seen hub.Time
}

// after is the progress once one more event has happened.
func (p Progress) after(e Event, data fields) Progress {
	p.Seen = e.T
	startsAnotherTask := e.Task != "" && e.Task != p.Task
	if startsAnotherTask {
		p.Task = e.Task
		p.Phase = ""
	}
	switch e.Op {
	case PhaseChanged:
		p.Phase = text.Line(data.text("phase"), maxName)
		p.Waiting = ""
	case AwaitingInput:
		p.Waiting = text.Line(data.text("prompt"), maxName)
	case InputRescinded, Unenrolled:
		p.Waiting = ""
	}
	return p
}

// ProgressOf gives the progress of these units. A unit with no events is left out.
func ProgressOf[ID ~int64](tx *hub.Tx, units ...ID) (map[ID]Progress, error) {
	all := map[ID]Progress{}
	err := tx.Batch(progressQuery(all, units...))
	return all, err
}

func progressQuery[ID ~int64](into map[ID]Progress, units ...ID) hub.Query {
	return hub.Query{
		SQL: `SELECT unit, task, phase, waiting, seen FROM progress WHERE ` + hub.In(`unit`, units),
		Each: func(row hub.Row) error {
			var unit ID
			var p Progress
			if err := row.Scan(&unit, &p.Task, &p.Phase, &p.Waiting, &p.Seen); err != nil {
				return err
			}
			into[unit] = p
			return nil
		},
	}
}

func saveProgress(tx *hub.Tx, unit int64, p Progress) error {
	return tx.Exec(`INSERT INTO progress (unit, task, phase, waiting, seen) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (unit) DO UPDATE SET task = $2, phase = $3, waiting = $4, seen = $5`, unit, p.Task, p.Phase, p.Waiting, p.Seen)
}
