package task

import (
	"strconv"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/work/plan"
)

// Add stores one task. If id is empty, it is given one.
func Add(tx *hub.Tx, repository git.Identity, id string, spec Spec) (Task, error) {
	if err := spec.Check(); err != nil {
		return Task{}, err
	}
	key, err := tx.NextID("task")
	if err != nil {
		return Task{}, err
	}
	t := Task{Key: Key(key), Repository: repository, State: Ready, Spec: spec}
	t.ID, err = freeID(tx, repository, id, key)
	if err != nil {
		return Task{}, err
	}
	for _, neededID := range spec.After {
		needed, err := Find(tx, repository, neededID)
		if err != nil {
			return Task{}, err
		}
		if err := addDependency(tx, t.Key, needed.Key); err != nil {
			return Task{}, err
		}
	}
	waits, err := hasToWait(tx, t.Key)
	if err != nil {
		return Task{}, err
	}
	if waits {
		t.State = Waiting
	}
	t.plan, err = planForAdded(tx, repository)
	if err != nil {
		return Task{}, err
	}
	if err := insert(tx, t); err != nil {
		return Task{}, err
	}
	return t, t.TrustChecks()
}

// freeID checks the id that was chosen, or else makes one from a number.
func freeID(tx *hub.Tx, repository git.Identity, chosen string, number int64) (string, error) {
	if chosen != "" {
		if err := plan.CheckID(chosen); err != nil {
			return "", err
		}
		taken, err := Lookup(tx, repository, chosen)
		if taken.Key != 0 {
			return "", fault.New(fault.Conflict, "there is already a task %s, which is %s", chosen, taken.State).WithHint("choose another id")
		}
		return chosen, err
	}
	for ; ; number++ {
		id := "t" + strconv.FormatInt(number, 10)
		taken, err := Lookup(tx, repository, id)
		if taken.Key == 0 {
			return id, err
		}
	}
}

// planForAdded gives the plan that holds the tasks which are added one by one. Once they have
// all finished, the next begins a new plan.
func planForAdded(tx *hub.Tx, repository git.Identity) (int64, error) {
	var args hub.Args
	query := `SELECT id FROM plan WHERE source = '' AND ` + inRepository(repository, &args) +
		` AND EXISTS (SELECT 1 FROM task WHERE task.plan = plan.id AND ` + isUnfinished + `) ORDER BY id DESC` + hub.Limit(1)
	id, err := hub.Value[int64](tx.Row(query, args...))
	found, err := hub.Found(err)
	if found || err != nil {
		return id, err
	}
	return insertPlan(tx, repository, "", "")
}

func insertPlan(tx *hub.Tx, repository git.Identity, source, context string) (int64, error) {
	id, err := tx.NextID("plan")
	if err != nil {
		return 0, err
	}
	return id, tx.Exec(`INSERT INTO plan (id, repository, source, context) VALUES ($1, $2, $3, $4)`, id, repository, source, context)
}
