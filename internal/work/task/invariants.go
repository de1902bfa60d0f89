package task

import (
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
)

// Invariants lists what a check of the whole hub looks for in the tasks.
func Invariants() []mail.Invariant {
	isMissing := func(column string) string {
		return `NOT EXISTS (SELECT 1 FROM task known WHERE known.id = ` + column + `)`
	}
	return []mail.Invariant{
		{Problem: "tasks of no plan", Rows: `task WHERE NOT EXISTS (SELECT 1 FROM plan WHERE plan.id = task.plan)`},
		{Problem: "tasks held by no unit", Rows: `task WHERE task.unit <> 0 AND NOT ` + unit.ExistsSQL(`task.unit`)},
		{Problem: "dependencies of no task", Rows: `task_dependency d WHERE ` + isMissing(`d.task`) + ` OR ` + isMissing(`d.needs`)},
		{Problem: "history of no task", Rows: `task_history h WHERE ` + isMissing(`h.task`)},
		{Problem: "tasks that wait for nothing", Rows: `task WHERE state = 'waiting' AND NOT EXISTS (SELECT 1
			FROM task_dependency d JOIN task needed ON needed.id = d.needs WHERE d.task = task.id AND needed.state <> 'landed')`},
	}
}
