package task

import (
	"encoding/json"

	"github.com/parley/parley/internal/sys/hub"
)

// Step is a thing that happens to a task.
type Step string

// The steps. Each but the last two changes the task's state.
const (
	StepClaimed   Step = "claimed"
	StepSubmitted Step = "submitted"
	StepReturned  Step = "returned"
	StepReleased  Step = "released"
	StepStuck     Step = "stuck"
	StepLanded    Step = "landed"
	StepRetried   Step = "retried"
	StepDropped   Step = "dropped"
	StepChecked   Step = "checked"
	StepAsked     Step = "asked"
)

// Entry is one step in a task's history.
type Entry struct {
	At   string `json:"at"`
	Step Step   `json:"step"`
	// Unit is the handle of the task's holder at the time.
	Unit   string  `json:"unit,omitempty"`
	Detail string  `json:"detail,omitempty"`
	Checks []Check `json:"checks,omitempty"`
}

// Check is the result of one command.
type Check struct {
	Command string `json:"command"`
	Passed  bool   `json:"passed"`
	Commit  string `json:"commit"`
	// Output is the end of what it printed, if it failed.
	Output string `json:"output,omitempty"`
}

// Record adds an entry to the task's history.
func (t *Task) Record(tx *hub.Tx, e Entry) error {
	e.At = tx.Now.String()
	e.Unit = t.Holder.Handle
	return tx.Exec(`INSERT INTO task_history (task, place, entry)
		VALUES ($1, (SELECT coalesce(max(place), 0) + 1 FROM task_history WHERE task = $1), $2)`, t.Key, compactJSON(e))
}

// History gives the task's entries, oldest first.
func (t Task) History(tx *hub.Tx) ([]Entry, error) {
	entries := []Entry{}
	err := tx.Each(func(row hub.Row) error {
		stored, err := hub.Value[string](row)
		if err != nil {
			return err
		}
		var e Entry
		err = json.Unmarshal([]byte(stored), &e)
		entries = append(entries, e)
		return err
	}, `SELECT entry FROM task_history WHERE task = $1 ORDER BY place`, t.Key)
	return entries, err
}
