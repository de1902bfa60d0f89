package task

import (
	"context"
	"time"

	"github.com/parley/parley/internal/sys/files"
	"github.com/parley/parley/internal/sys/hub"
)

// selectInUse gives the unfinished tasks and those that they depend on, directly or through any that were dropped.
const selectInUse = `WITH RECURSIVE used (id) AS (SELECT id FROM task WHERE ` + isUnfinished + `
	UNION SELECT d.needs FROM used JOIN task_dependency d ON d.task = used.id
		WHERE (SELECT state FROM task WHERE task.id = used.id) <> 'landed') SELECT id FROM used`

// isPrunable is a condition on the table plan. A plan is kept while any of its tasks is in use or recent.
const isPrunable = `NOT EXISTS (SELECT 1 FROM task WHERE task.plan = plan.id
	AND (needs_cleanup OR since >= $1 OR task.id IN (` + selectInUse + `)))`

// Prune deletes the plans that finished longer ago than age, and counts their tasks.
func Prune(ctx context.Context, h *hub.Hub, age time.Duration) (int64, error) {
	var total int64
	for {
		var deleted []Task
		var found bool
		err := h.Write(ctx, func(tx *hub.Tx) (err error) {
			var id int64
			found, err = hub.Found(tx.Row(`SELECT id FROM plan WHERE `+isPrunable+hub.Limit(1), tx.Now.Add(-age)).Scan(&id))
			if !found {
				return err
			}
			deleted, err = deletePlan(tx, id)
			return err
		})
		if err != nil || !found {
			return total, err
		}
		total += int64(len(deleted))
		for _, t := range deleted {
			_ = files.RemoveIfPresent(t.checksFile()) // A task that takes its id replaces the file.
		}
	}
}

func deletePlan(tx *hub.Tx, id int64) ([]Task, error) {
	tasks, err := hub.All(tx, scan, `SELECT `+columns+` FROM task WHERE plan = $1`, id)
	if err != nil {
		return nil, err
	}
	const itsTasks = `(SELECT id FROM task WHERE plan = $1)`
	for _, statement := range []string{
		`DELETE FROM task_history WHERE task IN ` + itsTasks,
		`DELETE FROM task_dependency WHERE task IN ` + itsTasks,
		`DELETE FROM task_dependency WHERE needs IN ` + itsTasks,
		`DELETE FROM task WHERE plan = $1`,
		`DELETE FROM plan WHERE id = $1`,
	} {
		if err := tx.Exec(statement, id); err != nil {
			return nil, err
		}
	}
	return tasks, nil
}
