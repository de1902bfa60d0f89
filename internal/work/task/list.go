package task

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
)

// Filter says which of a repository's tasks to list. The zero Filter leaves out finished plans.
type Filter struct {
	All   bool
	Ready bool
	// Since, if set, adds the plans that have finished since then.
	Since hub.Time
}

// List gives a repository's tasks, in the order that they were added.
func List(tx *hub.Tx, repository git.Identity, f Filter) ([]Task, error) {
	var args hub.Args
	here := inRepository(repository, &args)
	if f.Ready {
		tasks, err := collect(tx, `state IN ('ready', 'working') AND `+here, args...)
		return inOrder(slices.DeleteFunc(tasks, func(t Task) bool { return t.State != Ready && !t.IsAbandoned() })), err
	}
	condition := here
	if !f.All {
		isOpen := isUnfinished
		if f.Since != 0 {
			isOpen = `(` + isUnfinished + ` OR since >= ` + args.Add(f.Since) + `)`
		}
		condition = `plan IN (SELECT plan FROM task WHERE ` + isOpen + ` AND ` + here + `)`
	}
	tasks, err := collect(tx, condition, args...)
	return inOrder(tasks), err
}

// Current gives the tasks in a scope that are unfinished, or that have landed since a time.
func Current(tx *hub.Tx, scope git.Scope, landedSince hub.Time) ([]Task, error) {
	args := hub.Args{landedSince}
	const ids = `SELECT id FROM task WHERE ` + isUnfinished + ` UNION ALL SELECT id FROM task WHERE state = 'landed' AND since >= $1`
	condition := `id IN (` + ids + `) AND ` + scope.Condition(args.Add)
	tasks, err := collect(tx, condition, args...)
	return inOrder(tasks), err
}

// inOrder sorts here, since with ORDER BY either engine may choose to walk the whole table.
func inOrder(tasks []Task) []Task {
	slices.SortFunc(tasks, func(a, b Task) int { return cmp.Compare(a.Key, b.Key) })
	return tasks
}

// Active gives the tasks that are held, stuck or not yet cleaned up.
func Active(tx *hub.Tx, repository git.Identity) ([]Task, error) {
	var args hub.Args
	const ids = `SELECT id FROM task WHERE ` + isUnderWay + ` UNION SELECT id FROM task WHERE needs_cleanup`
	condition := `id IN (` + ids + `) AND ` + inRepository(repository, &args)
	tasks, err := collect(tx, condition, args...)
	return inOrder(tasks), err
}

// UnderWayQuery lists, as part of a batch, every repository's tasks that are held or stuck. Of
// each holder it gives only the id.
func UnderWayQuery(found *[]Task) hub.Query {
	return hub.Collect(found, scan, `SELECT `+columns+` FROM task WHERE `+isUnderWay)
}

// LandedSince gives the tasks in a scope that have landed since a time. Of each holder it gives only the id.
func LandedSince(tx *hub.Tx, start hub.Time, scope git.Scope) ([]Task, error) {
	args := hub.Args{start}
	condition := `state = 'landed' AND since >= $1 AND ` + scope.Condition(args.Add)
	tasks, err := hub.All(tx, scan, `SELECT `+columns+` FROM task WHERE `+condition, args...)
	return inOrder(tasks), err
}

// ByKey gives the tasks with these keys, but for any that have been pruned.
func ByKey(tx *hub.Tx, keys []Key) ([]Task, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	return collect(tx, hub.In(`id`, keys))
}

// NextReady gives at most limit of the ready tasks that come after a key.
func NextReady(tx *hub.Tx, repository git.Identity, after Key, limit int) ([]Task, error) {
	args := hub.Args{after}
	condition := `state = 'ready' AND id > $1 AND ` + inRepository(repository, &args) + ` ORDER BY state, id` + hub.Limit(limit)
	return collect(tx, condition, args...)
}

// HeldBy gives the tasks that a unit is working on or has submitted.
func HeldBy(tx *hub.Tx, holder unit.ID) ([]Task, error) {
	tasks, err := collect(tx, `state IN ('working', 'submitted') AND unit = $1`, holder)
	return inOrder(tasks), err
}

// OnBranch gives the unfinished tasks whose work is on a branch.
func OnBranch(tx *hub.Tx, repository git.Identity, branch string) ([]Task, error) {
	var args hub.Args
	condition := `state IN ('ready', 'working', 'submitted', 'stuck') AND unit <> 0 AND ` + inRepository(repository, &args)
	tasks, err := collect(tx, condition, args...)
	return inOrder(slices.DeleteFunc(tasks, func(t Task) bool { return t.Branch() != branch })), err
}

// Counts says how many tasks are in each state.
type Counts map[State]int

func (c Counts) String() string {
	var parts []string
	for _, state := range States {
		if c[state] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", c[state], state))
		}
	}
	return strings.Join(parts, ", ")
}

// CountUnfinished counts a repository's tasks that have neither landed nor been dropped.
func CountUnfinished(tx *hub.Tx, repository git.Identity) (Counts, error) {
	var args hub.Args
	query := `SELECT state, count(*) FROM task WHERE ` + isUnfinished + ` AND ` + inRepository(repository, &args) + ` GROUP BY state`
	counts := Counts{}
	err := tx.Each(func(row hub.Row) error {
		var state State
		var count int
		err := row.Scan(&state, &count)
		counts[state] = count
		return err
	}, query, args...)
	return counts, err
}
