package task

import (
	"slices"

	"github.com/parley/parley/internal/sys/hub"
)

// A task waits until each of its dependencies has landed. One that was dropped stands for its own
// dependencies, so dropping the middle of a chain keeps the rest in order.

// Each query gives the tasks at the other end of a task's dependencies. With a join in place of
// the subqueries, PostgreSQL may walk the table.
const (
	selectNeeded = `SELECT needs, (SELECT name FROM task WHERE id = needs), (SELECT state FROM task WHERE id = needs)
		FROM task_dependency WHERE task = $1`
	selectDependent = `SELECT d.task, (SELECT name FROM task WHERE id = d.task), (SELECT state FROM task WHERE id = d.task)
		FROM task_dependency d WHERE needs = $1`
)

func addDependency(tx *hub.Tx, t, needs Key) error {
	return tx.Exec(`INSERT INTO task_dependency (task, needs) VALUES ($1, $2) ON CONFLICT DO NOTHING`, t, needs)
}

// neighbours follows a query from a task, and on through any that were dropped. It gives only the
// Key, ID and State of the others.
func neighbours(tx *hub.Tx, query string, start Key) ([]Task, error) {
	scanNeighbour := func(row hub.Row) (t Task, err error) {
		err = row.Scan(&t.Key, &t.ID, &t.State)
		return t, err
	}
	var found []Task
	isSeen := map[Key]bool{}
	for queue := []Key{start}; len(queue) > 0; queue = queue[1:] {
		next, err := hub.All(tx, scanNeighbour, query, queue[0])
		if err != nil {
			return nil, err
		}
		for _, t := range next {
			if isSeen[t.Key] {
				continue
			}
			isSeen[t.Key] = true
			if t.State == Dropped {
				queue = append(queue, t.Key)
			} else {
				found = append(found, t)
			}
		}
	}
	return inOrder(found), nil
}

func hasToWait(tx *hub.Tx, key Key) (bool, error) {
	needed, err := neighbours(tx, selectNeeded, key)
	return slices.ContainsFunc(needed, func(t Task) bool { return t.State != Landed }), err
}

// unblock makes ready the tasks that waited only for one which has now finished, and gives their ids.
func unblock(tx *hub.Tx, finished Key) ([]string, error) {
	dependents, err := neighbours(tx, selectDependent, finished)
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, t := range dependents {
		if t.State != Waiting {
			continue
		}
		waits, err := hasToWait(tx, t.Key)
		if err != nil {
			return nil, err
		}
		if waits {
			continue
		}
		if err := tx.Exec(`UPDATE task SET state = 'ready', since = $2 WHERE id = $1`, t.Key, tx.Now); err != nil {
			return nil, err
		}
		ids = append(ids, t.ID)
	}
	return ids, nil
}
