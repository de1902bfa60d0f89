package conductor

import (
	"context"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/work/task"
)

const (
	// tickInterval is how often the conductor looks at what no change to the hub tells of:
	// the clocks, the workers' processes and tokens, and the target's tip.
	tickInterval = time.Second
	// minRoundInterval keeps a busy hub from causing a round for every write.
	minRoundInterval = 20 * time.Millisecond
	// maxOutage is how long the hub may be out of reach before the conductor stops.
	maxOutage = time.Minute
)

// snapshot is the hub at one moment.
type snapshot struct {
	now hub.Time
	// active are the tasks that are held, stuck or not yet cleaned up.
	active     []task.Task
	unfinished task.Counts
	// inJobs are the tasks that jobs have, active or not.
	inJobs []task.Task
	// isTick is set once in each tickInterval.
	isTick bool
}

// loop runs rounds until one finds nothing to wait for.
func (c *conductor) loop(ctx context.Context) error {
	defer c.jobs.stop()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	changed := c.Hub.Subscribe(ctx)
	var lastTick time.Time
	lastSuccess := time.Now()
	for {
		began := time.Now()
		isTick := began.Sub(lastTick) >= tickInterval
		if isTick {
			lastTick = began
		}
		isWaiting, err := c.round(ctx, isTick)
		isOutage := fault.Is(err, fault.Unconfirmed) && time.Since(lastSuccess) < maxOutage
		switch {
		case err == nil && !isWaiting && len(c.jobs.running) == 0:
			return nil
		case err == nil:
			lastSuccess = began
		case !isOutage:
			return err
		}
		due := lastTick.Add(tickInterval)
		if c.batchDue.After(began) && c.batchDue.Before(due) {
			due = c.batchDue
		}
		if err := c.pause(ctx, changed, began, due); err != nil {
			return err
		}
	}
}

// pause returns when the next round is due. It forgets the jobs that have ended.
func (c *conductor) pause(ctx context.Context, changed <-chan struct{}, roundBegan, nextTick time.Time) error {
	due := time.NewTimer(time.Until(nextTick))
	defer due.Stop()
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-due.C:
			return nil
		case <-changed:
		case ended := <-c.jobs.ended:
			// After an outage the next round finds the step still to do.
			if err := c.jobs.forget(ended); err != nil && !fault.Is(err, fault.Unconfirmed) {
				return err
			}
		}
		due.Reset(time.Until(roundBegan.Add(minRoundInterval)))
	}
}

// round starts whatever is due. It reports whether there is anything to wait for, besides its jobs.
func (c *conductor) round(ctx context.Context, isTick bool) (isWaiting bool, err error) {
	s, err := c.read(ctx, isTick)
	if err != nil {
		return false, err
	}
	for _, t := range s.inJobs {
		c.cancelOutdatedJobs(t)
	}
	var submitted []task.Task
	for _, t := range s.active {
		if isBeingClosed(t.Holder) {
			isWaiting = true
			continue
		}
		if t.State == task.Submitted && t.Commit != "" {
			submitted = append(submitted, t)
			continue
		}
		isExpected, err := c.tend(ctx, s, t)
		if err != nil {
			return false, err
		}
		isWaiting = isWaiting || isExpected
	}
	awaitsApproval, err := c.landSubmitted(ctx, s, submitted)
	if err != nil {
		return false, err
	}
	awaitsStart, err := c.startReady(ctx, s)
	if err != nil {
		return false, err
	}
	c.cleanUpFinished(ctx, s)
	c.options.Display.Board(c.board(s))
	return isWaiting || awaitsApproval || awaitsStart, nil
}

func (c *conductor) read(ctx context.Context, isTick bool) (snapshot, error) {
	s := snapshot{isTick: isTick}
	if isTick {
		tip, err := c.Target.Tip(ctx)
		if err != nil {
			return snapshot{}, err
		}
		c.tip = tip
	}
	err := c.Hub.Read(ctx, func(tx *hub.Tx) (err error) {
		s.now = tx.Now
		s.active, err = task.Active(tx, c.Repository)
		if err != nil {
			return err
		}
		s.inJobs, err = task.ByKey(tx, c.jobs.tasks())
		if err != nil {
			return err
		}
		s.unfinished, err = task.CountUnfinished(tx, c.Repository)
		return err
	})
	return s, err
}

// cancelOutdatedJobs ends the work on a task that has been dropped, given up or landed by hand.
func (c *conductor) cancelOutdatedJobs(t task.Task) {
	isOver := t.State == task.Stuck || t.State.IsFinished()
	if j := c.jobs.find(starting, t.Key); j != nil && isOver {
		j.cancel()
	}
	if j := c.jobs.find(landing, t.Key); j != nil && t.State == task.Dropped {
		j.cancel()
	}
}

// isBeingClosed reports whether another command is closing a worker. Its worktree is that
// command's until it has finished.
func isBeingClosed(worker unit.Unit) bool {
	return worker.Pending == unit.Closing && worker.Operator.Liveness() == proc.Running && !worker.Operator.Same(proc.Self())
}

// tend does what is due for a task that is not waiting to land. It reports whether the task will
// move on with no help from the conductor.
func (c *conductor) tend(ctx context.Context, s snapshot, t task.Task) (isExpected bool, err error) {
	switch {
	case t.State == task.Working:
		return c.watch(ctx, s, t)
	case c.jobs.isBusy(t.Key), t.Holder.Elsewhere():
	case t.State == task.Submitted:
		c.rotation.clearLimit(t.Holder.Harness)
		c.startTending(ctx, t, c.commitSubmission)
	case t.State == task.Stuck && !t.NeedsCleanup && t.Branch() != "" && c.examined[t.Key] != c.tip:
		c.examineStuck(ctx, t)
	}
	return false, nil
}

func (c *conductor) startTending(ctx context.Context, t task.Task, step func(context.Context, task.Task) error) {
	c.jobs.start(ctx, &job{kind: tending, tasks: []task.Key{t.Key}, run: func(ctx context.Context) error { return step(ctx, t) }})
}
