package conductor

import (
	"context"
	"strings"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/spawn"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/work/task"
)

// maxCleanups is how many workers are closed at once. Starting the next ones matters more.
const maxCleanups = 2

func (k *Tracker) closer() spawn.Closer { return spawn.Closer{Dir: k.Target.Repo.Root} }

// cleanUpFinished closes the workers of the tasks that have landed, are stuck or have been dropped.
func (c *conductor) cleanUpFinished(ctx context.Context, s snapshot) {
	running := 0
	for _, t := range s.active {
		if t.NeedsCleanup && c.jobs.find(tending, t.Key) != nil {
			running++
		}
	}
	for _, t := range s.active {
		isFree := !c.jobs.isBusy(t.Key) && !t.Holder.Elsewhere() && !isBeingClosed(t.Holder)
		if running < maxCleanups && t.NeedsCleanup && isFree {
			c.startTending(ctx, t, c.cleanUp)
			running++
		}
	}
}

// CleanUp closes the worker that the conductor started for a task, if the task's work has ended.
func (k *Tracker) CleanUp(ctx context.Context, seen task.Task) error {
	t, err := k.reload(ctx, seen)
	isInCall := t.Holder.Kind == unit.OneShot && t.Holder.Live() // Only its conductor can end that.
	if err != nil || !t.NeedsCleanup || isInCall {
		return err
	}
	return k.cleanUp(ctx, t)
}

// cleanUp is tried once. Whatever it cannot remove is named, and stays in status.
func (k *Tracker) cleanUp(ctx context.Context, t task.Task) error {
	if err := k.logIntent(ctx, "close "+t.Holder.Handle, t); err != nil {
		return err
	}
	k.countTokens(ctx, t.Holder)
	if t.State == task.Landed {
		k.tidyLanded(ctx, t)
	} else {
		k.keepWork(ctx, t)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return k.change(ctx, t, func(ch *change) error {
		ch.task.NeedsCleanup = false
		return ch.task.Save(ch.tx)
	})
}

func (k *Tracker) tidyLanded(ctx context.Context, t task.Task) {
	notes, err := k.Target.Tidy(ctx, candidate(t, t.Commit))
	for _, note := range notes {
		k.Notify("%s: %s", t.ID, strings.TrimPrefix(note, t.ID+": ")) // A worker usually has its task's name.
	}
	k.warn(ctx, t, "its worker could not be closed", err)
	for _, earlier := range t.Branches[:max(len(t.Branches)-1, 0)] {
		k.warn(ctx, t, earlier+" could not be deleted", k.Target.DeleteBranch(ctx, earlier, t.Commit))
	}
}

// keepWork ends the worker of a task that has not landed, and puts what it has done on its branch.
func (k *Tracker) keepWork(ctx context.Context, t task.Task) {
	if t.Holder.Worktree.IsZero() {
		k.closeWorker(ctx, t)
		return
	}
	if err := k.vacate(ctx, t); err != nil {
		k.warn(ctx, t, "its worker could not be closed", err)
		return
	}
	// What cannot be committed makes close refuse, and so stays in the worktree.
	_, _ = k.commitAll(ctx, t, "Unfinished: "+t.Title)
	if now, err := k.reload(ctx, t); err == nil && now.Holder.ID == t.Holder.ID {
		k.closeWorker(ctx, now)
	}
}

// vacate ends a task's worker and the agents that it has started, and leaves its worktree.
func (k *Tracker) vacate(ctx context.Context, t task.Task) error {
	if err := k.Vacate(ctx, t.Holder, k.closer()); err != nil {
		return err
	}
	return k.closeChildren(ctx, t, t.Holder.ID)
}

func (k *Tracker) closeChildren(ctx context.Context, t task.Task, parent unit.ID) error {
	children, err := hub.ReadValue(ctx, k.Hub, func(tx *hub.Tx) ([]unit.Unit, error) { return unit.Children(tx, parent) })
	if err != nil {
		return err
	}
	for _, child := range children {
		if err := k.closeChildren(ctx, t, child.ID); err != nil {
			return err
		}
		_, err := k.Close(ctx, child, k.closer(), spawn.CloseOptions{})
		k.warn(ctx, t, child.Handle+", which its worker started, is left open", err)
	}
	return nil
}

// closeWorker closes a task's last worker, unless its worktree has work that exists nowhere else.
func (k *Tracker) closeWorker(ctx context.Context, t task.Task) {
	worker := t.Holder
	isClosed := worker.Exit().Reason == unit.ExitClosed && worker.Worktree.IsZero() && worker.Pending == unit.NoOperation
	if isClosed || worker.ID == 0 {
		return
	}
	closed, err := k.Close(ctx, worker, k.closer(), spawn.CloseOptions{})
	k.warn(ctx, t, "its worktree is kept", err)
	if closed.Trash != "" {
		k.Notify("%s: what its worktree held that exists nowhere else is kept in %s", t.ID, closed.Trash)
	}
}

// warn reports an error that the conductor goes on after.
func (k *Tracker) warn(ctx context.Context, t task.Task, what string, err error) {
	if err != nil && ctx.Err() == nil {
		k.Notify("%s: %s: %v", t.ID, what, err)
	}
}
