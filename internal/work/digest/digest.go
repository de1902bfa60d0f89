// Package digest sums up a period for the person: what has landed in it, and what that has cost.
package digest

import (
	"cmp"
	"slices"

	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/event"
	"github.com/parley/parley/internal/team/status"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/work/attention"
	"github.com/parley/parley/internal/work/task"
)

// Digest is how things stand, and what has happened since a time.
type Digest struct {
	// Since limits Landed and Usage. It is the start of a minute.
	Since   hub.Time         `json:"since"`
	Until   hub.Time         `json:"until"`
	Needs   []attention.Item `json:"needs"`
	Landed  []Landing        `json:"landed"`
	Running []status.Row     `json:"running"`
	Usage   Usage            `json:"usage"`
}

// SpansRepositories reports whether the digest speaks of more than one repository.
func (d Digest) SpansRepositories() bool {
	var repositories []git.Identity
	for _, item := range d.Needs {
		repositories = append(repositories, item.Repository)
	}
	for _, landing := range d.Landed {
		repositories = append(repositories, landing.Repository)
	}
	for _, row := range d.Running {
		repositories = append(repositories, row.Repository)
	}
	for _, t := range d.Usage.Tasks {
		repositories = append(repositories, t.Repository)
	}
	return git.AreSeveral(repositories)
}

// Landing is a task or a plain branch that has landed.
type Landing struct {
	// Task and Title are empty for a plain branch.
	Task       string       `json:"task,omitempty"`
	Title      string       `json:"title,omitempty"`
	Branch     string       `json:"branch"`
	Onto       string       `json:"onto"`
	SHA        string       `json:"sha"`
	At         hub.Time     `json:"at"`
	Repository git.Identity `json:"repository,omitempty"`
}

// LandedSince gives what has landed in a scope, oldest first.
func LandedSince(tx *hub.Tx, start hub.Time, scope git.Scope) ([]Landing, error) {
	tasks, err := task.LandedSince(tx, start, scope)
	if err != nil {
		return nil, err
	}
	branches, err := event.BranchesLandedSince(tx, start, scope)
	if err != nil {
		return nil, err
	}
	landed := []Landing{}
	for _, t := range tasks {
		landed = append(landed, Landing{
			Task: t.ID, Title: t.Title, Branch: t.Branch(), Onto: t.Target, SHA: t.SHA, At: t.Since, Repository: t.Repository,
		})
	}
	for _, b := range branches {
		landed = append(landed, Landing{Branch: b.Branch, Onto: b.Onto, SHA: b.SHA, At: b.At, Repository: b.Repository})
	}
	slices.SortStableFunc(landed, func(a, b Landing) int { return cmp.Compare(a.At, b.At) })
	return landed, nil
}

// Running keeps the rows of the agents that have not exited, and of the jobs that are in a run.
// Those that are idle come last.
func Running(rows []status.Row, scope git.Scope) []status.Row {
	running := []status.Row{}
	var idle []status.Row
	for _, row := range rows {
		isOnlyAMailbox := row.Kind == unit.Owner || row.Kind == unit.Script && row.Liveness == ""
		switch {
		case isOnlyAMailbox, row.State == unit.Exited, !scope.Includes(row.Repository):
		case row.State == unit.Idle:
			idle = append(idle, row)
		default:
			running = append(running, row)
		}
	}
	return append(running, idle...)
}
