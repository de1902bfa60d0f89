package task

import (
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

// ToSubmit gives the task that a holder means: the one with this id or, with none, the one that
// it is working on.
func ToSubmit(tx *hub.Tx, holder unit.Unit, id string) (Task, error) {
	held, err := HeldBy(tx, holder.ID)
	if err != nil {
		return Task{}, err
	}
	if id != "" {
		held = slices.DeleteFunc(held, func(t Task) bool { return t.ID != id })
	}
	if working := slices.DeleteFunc(slices.Clone(held), func(t Task) bool { return t.State != Working }); len(working) > 0 {
		held = working
	}
	switch {
	case len(held) == 0 && id == "":
		return Task{}, fault.New(fault.NotFound, "%s holds no task", holder.Handle).WithHint("take one with: parley task claim")
	case len(held) == 0:
		return Task{}, fault.New(fault.Refused, "%s does not hold %s, and only its holder may submit it", holder.Handle, text.Cut(id, 80)).
			WithHint("see who does: parley task list")
	case len(held) > 1:
		var ids []string
		for _, t := range held {
			ids = append(ids, t.ID)
		}
		return Task{}, fault.New(fault.Usage, "%s holds several tasks: %s", holder.Handle, text.Cut(strings.Join(ids, ", "), 400)).
			WithHint("name one: parley task submit ID")
	}
	return held[0], nil
}

// Offer is Submit by the holder itself. One commit cannot stand for two tasks, so the work on the
// holder's other tasks then begins at this one's commit.
func (t *Task) Offer(tx *hub.Tx, s Submission) error {
	if t.Conducted { // The conductor commits what the worker has left.
		s.Branch = t.Branch()
		s.Commit = ""
		if err := unit.MarkReported(tx, t.Holder.ID); err != nil {
			return err
		}
		return t.Submit(tx, s)
	}
	if s.Branch == "" {
		return fault.New(fault.Refused, "the checkout is on no branch").WithHint("put the work on one: git switch -c NAME")
	}
	if s.Commit == t.Base {
		return fault.New(fault.Refused, "nothing has been committed for %s since it was claimed, or since the last task was submitted", t.ID).
			WithHint("commit the work, and then: parley task submit %s", t.ID)
	}
	if err := t.requireOwnCommit(tx, s.Commit); err != nil {
		return err
	}
	held, err := HeldBy(tx, t.Holder.ID)
	if err != nil {
		return err
	}
	for _, other := range held {
		if other.Key == t.Key || other.State != Working {
			continue
		}
		other.Base = s.Commit
		if err := other.Save(tx); err != nil {
			return err
		}
	}
	return t.Submit(tx, s)
}

// requireOwnCommit refuses a commit that was submitted for another task, as it can be when two holders share a checkout.
func (t Task) requireOwnCommit(tx *hub.Tx, commit string) error {
	const query = `SELECT ` + columns + ` FROM task WHERE state = 'submitted'
		UNION ALL SELECT ` + columns + ` FROM task WHERE state = 'landed' AND since >= $1`
	others, err := hub.All(tx, scan, query, t.Since)
	for _, other := range others {
		if other.Key != t.Key && other.Commit == commit && other.Repository.Same(t.Repository) {
			return fault.New(fault.Refused, "the commit %.12s is the work of %s, and nothing has been committed for %s", commit, other.ID, t.ID).
				WithHint("commit the work, and then: parley task submit %s", t.ID)
		}
	}
	return err
}

// RequireNotConducted refuses a claim by a worker that the conductor started for another task,
// since it is closed when that one lands.
func RequireNotConducted(tx *hub.Tx, worker unit.Unit, claimedID string) error {
	held, err := HeldBy(tx, worker.ID)
	for _, t := range held {
		if t.Conducted && t.ID != claimedID {
			return fault.New(fault.Refused, "%s was started for the task %s, and takes no other", worker.Handle, t.ID).
				WithHint("when that is done, end your turn")
		}
	}
	return err
}
