// Package event is the log that a conductor reads: typed records, each checked
// before it is stored, numbered in the order that they were committed.
package event

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/text"
)

const day = 24 * time.Hour

// Event is one record.
type Event struct {
	Seq         int64           `json:"seq"`
	T           hub.Time        `json:"t"`
	Agent       string          `json:"agent"`
	PID         int             `json:"pid"`
	Hostname    string          `json:"hostname"`
	Incarnation int             `json:"incarnation"`
	Op          string          `json:"op"`
	Task        string          `json:"task"`
	Data        json.RawMessage `json:"data"`
}

// String is the event as a line, less its number and time.
func (e Event) String() string { return text.Line(e.Agent+" "+e.Op+" "+e.Task+" "+string(e.Data), 400) }

// Author is whom an event is from.
type Author struct {
	Unit             int64 // zero for a shell
	Agent, Terminal  string
	PID, Incarnation int
}

// Append stores an event that a caller wrote.
func Append(ctx context.Context, h *hub.Hub, by Author, op, task string, data []byte) (e Event, err error) {
	if t, err := FindType(op); err != nil {
		return e, err
	} else if t.Reserved {
		return e, fault.New(fault.Refused, "only parley writes %s, when it has done so", op).WithHint("for your own events use a type that starts with x.")
	}
	err = h.Write(ctx, func(tx *hub.Tx) error {
		e, err = store(tx, by, op, task, data)
		return err
	})
	return e, err
}

// Data is the data of one of parley's own events.
type Data map[string]any

// Log stores one of parley's own events, in the transaction that makes it true.
func Log(tx *hub.Tx, by Author, op string, data Data) error { return LogTask(tx, by, op, "", data) }

// LogTask is Log for an event that belongs to a task.
func LogTask(tx *hub.Tx, by Author, op, task string, data Data) (err error) {
	var encoded []byte
	if data != nil {
		if encoded, err = json.Marshal(data); err != nil {
			return err
		}
	}
	_, err = store(tx, by, op, task, encoded)
	return err
}

func store(tx *hub.Tx, by Author, op, task string, data []byte) (Event, error) {
	t, err := FindType(op)
	if err := cmp.Or(err, checkName("the task", task)); err != nil {
		return Event{}, err
	}
	f, err := t.check(data, by.Terminal)
	if err != nil {
		return Event{}, err
	}
	var compact bytes.Buffer
	encoder := json.NewEncoder(&compact)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(f); err != nil {
		return Event{}, err
	}
	e := Event{
		T: tx.Now, Agent: by.Agent, PID: by.PID, Hostname: proc.Hostname(), Incarnation: by.Incarnation,
		Op: op, Task: task, Data: bytes.TrimSpace(compact.Bytes()),
	}
	if e.Seq, err = tx.NextID("event"); err != nil {
		return e, err
	}
	err = tx.Exec(`INSERT INTO event VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)`,
		e.Seq, e.T, dayOf(e.T.UTC()), e.Agent, e.PID, e.Hostname, e.Incarnation, op, task, f.text("terminal_id"), string(e.Data))
	if err != nil || by.Unit == 0 {
		return e, err
	}
	return e, fold(tx, by.Unit, e, f)
}

func dayOf(t time.Time) int64 { return t.UnixMilli() / day.Milliseconds() }

// Progress is where a unit's events leave it.
type Progress struct {
	Task    string
	Phase   string
	Waiting string // the prompt of an awaiting-input that still stands
	Seen    hub.Time
}

// ProgressOf gives the progress of these units.
func ProgressOf[ID ~int64](tx *hub.Tx, units ...ID) (map[ID]Progress, error) {
	all := map[ID]Progress{}
	return all, tx.Each(func(row hub.Row) error {
		var unit ID
		var p Progress
		err := row.Scan(&unit, &p.Task, &p.Phase, &p.Waiting, &p.Seen)
		all[unit] = p
		return err
	}, `SELECT unit, task, phase, waiting, seen FROM progress WHERE `+hub.In(`unit`, units))
}

// fold keeps progress as events arrive, so that reading it never walks the log.
func fold(tx *hub.Tx, unit int64, e Event, f fields) error {
	stored, err := ProgressOf(tx, unit)
	if err != nil {
		return err
	}
	p := stored[unit]
	if e.Task != "" && e.Task != p.Task {
		p.Task, p.Phase = e.Task, ""
	}
	switch e.Op {
	case PhaseChanged:
		p.Phase, p.Waiting = text.Line(f.text("phase"), maxName), ""
	case AwaitingInput:
		p.Waiting = text.Line(f.text("prompt"), maxName)
	case InputRescinded, Unenrolled:
		p.Waiting = ""
	}
	return tx.Exec(`INSERT INTO progress VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (unit) DO UPDATE SET task = $2, phase = $3, waiting = $4, seen = $5`, unit, p.Task, p.Phase, p.Waiting, e.T)
}
