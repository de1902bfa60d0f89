package task

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/usage"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/plan"
)

const (
	columns      = `id, repository, name, plan, state, since, unit, needs_cleanup, spec, work`
	isUnfinished = `state IN ('waiting', 'ready', 'working', 'submitted', 'stuck')`
	isUnderWay   = `state IN ('working', 'submitted', 'stuck')`
)

func inRepository(repository git.Identity, args *hub.Args) string {
	return git.OnlyWithin(repository).Condition(args.Add)
}

func scan(row hub.Row) (Task, error) {
	var t Task
	var spec, work string
	err := row.Scan(&t.Key, &t.Repository, &t.ID, &t.plan, &t.State, &t.Since, &t.Holder.ID, &t.NeedsCleanup, &spec, &work)
	if err != nil {
		return Task{}, err
	}
	specErr := json.Unmarshal([]byte(spec), &t.Spec)
	workErr := json.Unmarshal([]byte(work), &t.Work)
	if err := errors.Join(specErr, workErr); err != nil {
		return Task{}, fmt.Errorf("the record of the task %s is damaged: %w", t.ID, err)
	}
	return t, nil
}

// collect gives the tasks that meet a condition, with their holders and their tokens so far.
func collect(tx *hub.Tx, condition string, args ...any) ([]Task, error) {
	tasks, err := hub.All(tx, scan, `SELECT `+columns+` FROM task WHERE `+condition, args...)
	if err != nil {
		return nil, err
	}
	var holderIDs []unit.ID
	for _, t := range tasks {
		if t.HasStarted() {
			holderIDs = append(holderIDs, t.Holder.ID)
		}
	}
	if len(holderIDs) == 0 {
		return tasks, nil
	}
	holders, err := unit.ByID(tx, holderIDs)
	if err != nil {
		return nil, err
	}
	totals, err := usage.Of(tx, holderIDs...)
	if err != nil {
		return nil, err
	}
	for i := range tasks {
		t := &tasks[i]
		t.Holder = holders[t.Holder.ID]
		total, isCounted := totals[t.Holder.ID]
		if isCounted && !t.Meter.IsPaused {
			t.Meter.read(total)
		}
	}
	return tasks, nil
}

func first(tx *hub.Tx, condition string, args ...any) (Task, error) {
	tasks, err := collect(tx, condition+hub.Limit(1), args...)
	if err != nil || len(tasks) == 0 {
		return Task{}, err
	}
	return tasks[0], nil
}

// Lookup gives a repository's task with this id, or the zero Task.
func Lookup(tx *hub.Tx, repository git.Identity, id string) (Task, error) {
	if isID := plan.CheckID(id) == nil; !isID {
		return Task{}, nil
	}
	args := hub.Args{id}
	condition := `name = $1 AND ` + inRepository(repository, &args)
	return first(tx, condition, args...)
}

// Find is Lookup for a task that must exist.
func Find(tx *hub.Tx, repository git.Identity, id string) (Task, error) {
	t, err := Lookup(tx, repository, id)
	if err == nil && t.Key == 0 {
		return Task{}, notFound(repository, id)
	}
	return t, err
}

func notFound(repository git.Identity, id string) error {
	return fault.New(fault.NotFound, "the repository %s has no task %q", repository.Path(), text.Cut(id, 80)).
		WithHint("list them with: parley task list --all")
}

// Reload gives a task as it now stands.
func Reload(tx *hub.Tx, seen Task) (Task, error) {
	t, err := first(tx, `id = $1 AND name = $2`, seen.Key, seen.ID)
	if err == nil && t.Key == 0 {
		return Task{}, notFound(seen.Repository, seen.ID)
	}
	return t, err
}

func insert(tx *hub.Tx, t Task) error {
	return tx.Exec(`INSERT INTO task (`+columns+`) VALUES ($1, $2, $3, $4, $5, $6, 0, FALSE, $7, '{}')`,
		t.Key, t.Repository, t.ID, t.plan, t.State, tx.Now, compactJSON(t.Spec))
}

// Save stores a change to t's Work that leaves its state as it is. t must have been read in this transaction.
func (t *Task) Save(tx *hub.Tx) error {
	return tx.Exec(`UPDATE task SET state = $2, since = $3, unit = $4, needs_cleanup = $5, work = $6 WHERE id = $1`,
		t.Key, t.State, t.Since, t.Holder.ID, t.NeedsCleanup, compactJSON(t.Work))
}

func (t *Task) saveSpec(tx *hub.Tx) error {
	return tx.Exec(`UPDATE task SET plan = $2, spec = $3 WHERE id = $1`, t.Key, t.plan, compactJSON(t.Spec))
}

// PlanContext is the text of t's plan that every worker is given.
func (t Task) PlanContext(tx *hub.Tx) (string, error) {
	return hub.Value[string](tx.Row(`SELECT context FROM plan WHERE id = $1`, t.plan))
}

// Dependencies gives the tasks that t depends on, but for any that have been pruned.
func (t Task) Dependencies(tx *hub.Tx) ([]Task, error) {
	return collect(tx, `id IN (SELECT needs FROM task_dependency WHERE task = $1) ORDER BY id`, t.Key)
}

func compactJSON(v any) string {
	encoded, err := json.Marshal(v)
	if err != nil {
		panic(err) // It is given only this package's own types.
	}
	return string(encoded)
}
