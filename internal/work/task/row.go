package task

import (
	"github.com/parley/parley/internal/sys/harness"
)

// Row is a task as users see it.
type Row struct {
	ID       string        `json:"id"`
	Title    string        `json:"title"`
	Brief    string        `json:"brief"`
	State    State         `json:"state"`
	After    []string      `json:"after"`
	Checks   []string      `json:"checks"`
	Harness  string        `json:"harness,omitempty"`
	Agent    string        `json:"agent,omitempty"`
	Unit     string        `json:"unit"`
	Branch   string        `json:"branch,omitempty"`
	Attempts int           `json:"attempts"`
	SHA      string        `json:"sha"`
	Reason   string        `json:"reason"`
	Usage    harness.Usage `json:"usage"`
	// History is given only for a single task.
	History []Entry `json:"history,omitzero"`
}

// Row describes the task. A claim ends with its unit, even if nobody has recorded that yet.
func (t Task) Row() Row {
	row := Row{
		ID:       t.ID,
		Title:    t.Title,
		Brief:    t.Brief,
		State:    t.State,
		After:    append([]string{}, t.After...), // In JSON a list is [], and never null.
		Checks:   append([]string{}, t.Checks...),
		Harness:  t.Harness,
		Agent:    t.Agent,
		Unit:     t.Holder.Handle,
		Attempts: t.Attempts,
		SHA:      t.SHA,
		Reason:   t.Reason,
		Usage:    t.Meter.Total,
	}
	if t.State != Landed {
		row.Branch = t.Branch()
	}
	if t.IsAbandoned() {
		row.State = Ready
		row.Reason = t.HolderEnded()
	}
	if row.State == Ready || row.State == Waiting {
		row.Unit = ""
	}
	return row
}

// Rows describes each of the tasks.
func Rows(tasks []Task) []Row {
	rows := make([]Row, len(tasks))
	for i, t := range tasks {
		rows[i] = t.Row()
	}
	return rows
}
