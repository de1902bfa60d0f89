// Package event is the log that a conductor reads: typed records, each checked before it
// is stored, and numbered in the order of their commits.
package event

import (
	"context"
	"encoding/json"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/text"
)

// maxSummary is how many characters Event.String gives at most.
const maxSummary = 400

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

// String is the event on one line, without its number and time.
func (e Event) String() string {
	return text.Line(e.Agent+" "+e.Op+" "+e.Task+" "+string(e.Data), maxSummary)
}

// Author is whom an event is from.
type Author struct {
	// Unit is zero for a shell.
	Unit        int64
	Agent       string
	Terminal    string
	PID         int
	Incarnation int
	Repository  git.Identity
}

// Append stores an event that a caller wrote.
func Append(ctx context.Context, h *hub.Hub, by Author, op, task string, data []byte) (Event, error) {
	eventType, err := FindType(op)
	if err != nil {
		return Event{}, err
	}
	if eventType.Reserved {
		return Event{}, fault.New(fault.Refused, "only parley writes %s, when it has done so", op).
			WithHint("for your own events use a type that starts with x.")
	}
	var stored Event
	err = h.Write(ctx, func(tx *hub.Tx) error {
		var err error
		stored, err = store(tx, by, op, task, data)
		return err
	})
	return stored, err
}

// Data is the data of one of parley's own events.
type Data map[string]any

// Log stores one of parley's own events, in the transaction that makes it true.
func Log(tx *hub.Tx, by Author, op string, data Data) error { return LogTask(tx, by, op, "", data) }

// LogTask is Log for an event that belongs to a task.
func LogTask(tx *hub.Tx, by Author, op, task string, data Data) error {
	if data == nil {
		data = Data{}
	}
	encoded, err := json.Marshal(data)
	if err != nil {
		return err
	}
	_, err = store(tx, by, op, task, encoded)
	return err
}

// store checks an event, inserts it, and updates its author's progress.
func store(tx *hub.Tx, by Author, op, task string, data []byte) (Event, error) {
	eventType, err := FindType(op)
	if err != nil {
		return Event{}, err
	}
	if err := checkName("the task", task); err != nil {
		return Event{}, err
	}
	checked, err := eventType.checkData(data, by.Terminal)
	if err != nil {
		return Event{}, err
	}
	encoded, err := checked.encode()
	if err != nil {
		return Event{}, err
	}
	e := Event{
		T:           tx.Now,
		Agent:       by.Agent,
		PID:         by.PID,
		Hostname:    proc.Hostname(),
		Incarnation: by.Incarnation,
		Op:          op,
		Task:        task,
		Data:        encoded,
	}
	progress := map[int64]Progress{}
	if err := tx.Batch(hub.NextIDQuery("event", &e.Seq), progressQuery(progress, by.Unit)); err != nil {
		return Event{}, err
	}
	err = tx.Exec(`INSERT INTO event (id, t, day, agent, pid, hostname, incarnation, op, task, terminal, data, repository)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)`,
		e.Seq, e.T, dayOf(e.T.UTC()), e.Agent, e.PID, e.Hostname, e.Incarnation, e.Op, e.Task,
		checked.text(terminalField), string(e.Data), by.Repository)
	if err != nil {
		return Event{}, err
	}
	if by.Unit == 0 {
		return e, nil
	}
	return e, saveProgress(tx, by.Unit, progress[by.Unit].after(e, checked))
}

// dayOf counts the whole days from the Unix epoch to t.
func dayOf(t time.Time) int64 {
	const day = 24 * time.Hour
	return t.UnixMilli() / day.Milliseconds()
}
