package conductor

import (
	"context"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/work/task"
)

// readyPage is how many ready tasks are read at a time.
const readyPage = 64

// startReady starts workers for the ready tasks, as far as there is room. It reports whether a
// task is left waiting for a rate limit to end, or for its last worker to be closed.
func (c *conductor) startReady(ctx context.Context, s snapshot) (isWaiting bool, err error) {
	if s.unfinished[task.Ready] == 0 {
		return false, nil
	}
	room, err := c.room(ctx, s)
	var after task.Key
	for err == nil && room > 0 {
		var ready []task.Task
		ready, err = hub.ReadValue(ctx, c.Hub, func(tx *hub.Tx) ([]task.Task, error) {
			return task.NextReady(tx, c.Repository, after, readyPage)
		})
		if len(ready) == 0 {
			break
		}
		after = ready[len(ready)-1].Key
		for _, t := range ready {
			if room == 0 || c.jobs.isBusy(t.Key) || c.baseline.holdsBack(t, c.tip) {
				continue
			}
			if !isBeingClosed(t.Holder) && c.startIfFree(ctx, t) {
				room--
			} else {
				isWaiting = true
			}
		}
	}
	return isWaiting, err
}

// room is how many more workers may start. One that waits for a person, a reset or its checks
// takes no place among those in parallel, so that it holds up no other task.
func (c *conductor) room(ctx context.Context, s snapshot) (int, error) {
	atWork := c.jobs.count(starting)
	unenrolled := atWork
	for _, t := range s.active {
		switch {
		case t.State != task.Working || !t.Conducted:
		case c.jobs.find(starting, t.Key) != nil:
			unenrolled--
		case t.Clock.IsRunning():
			atWork++
		}
	}
	if atWork >= c.options.Parallel {
		return 0, nil
	}
	children, err := hub.ReadValue(ctx, c.Hub, func(tx *hub.Tx) ([]unit.Unit, error) { return unit.Children(tx, c.owner.ID) })
	return min(c.options.Parallel-atWork, unit.MaxChildren-len(children)-unenrolled), err
}

// startIfFree reports false if every harness that could take the task is rate-limited.
func (c *conductor) startIfFree(ctx context.Context, t task.Task) bool {
	worker, isFree, err := c.rotation.choose(t)
	if err != nil {
		c.startTending(ctx, t, func(ctx context.Context, t task.Task) error { return c.giveUpFor(ctx, t, err) })
		return true
	}
	if isFree {
		c.watched[t.Key] = true
		start := &workerStart{conductor: c, task: t, worker: worker}
		c.jobs.start(ctx, &job{kind: starting, tasks: []task.Key{t.Key}, run: start.run})
	}
	return isFree
}
