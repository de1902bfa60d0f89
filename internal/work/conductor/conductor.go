// Package conductor carries a repository's tasks to its target branch. It starts a worker for
// each ready task, lands what is submitted, and returns what fails. It checks no permissions.
//
// Start with Run, here, and then round.go. Each round reads the hub and starts a job for
// whatever is due, so the conductor may be killed at any time. What it holds in memory only
// saves work: without it, a step is at worst tried once more.
package conductor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/team/lifecycle"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/dispatch"
	"github.com/parley/parley/internal/work/land"
	"github.com/parley/parley/internal/work/role"
	"github.com/parley/parley/internal/work/task"
)

// The defaults of Options.
const (
	DefaultParallel = 3
	DefaultAttempts = 3
	DefaultMaxTime  = time.Hour
)

// Options say how tasks are worked on.
type Options struct {
	// Harnesses take turns. With none, the caller's own is used, or else the first that is installed.
	Harnesses []string
	Headless  bool
	Parallel  int
	Budget
	// FindRole resolves a task's agent.
	FindRole func(name string) (role.Role, error)
	// RequireMayLand refuses the work of a unit, if the caller may not land it.
	RequireMayLand func(ctx context.Context, holder unit.Unit) error
	Display        Display
}

// Budget is what each task may use. Zero is no limit.
type Budget struct {
	Attempts  int
	MaxTime   time.Duration
	MaxTokens int
}

// conductor is one call of Run. Only the loop's goroutine changes its fields.
type conductor struct {
	*Tracker
	options  Options
	rotation *rotation
	jobs     *jobs
	// waitsForApproval is set if a person is expected to answer while the conductor runs.
	waitsForApproval bool
	// began is the hub's time at the start.
	began hub.Time
	// tip is the target's, as of the last tick or landing.
	tip string
	// batchDue is when a batch that waits for more tasks has waited long enough.
	batchDue time.Time

	// watched are the tasks whose present holder has been seen at work.
	watched map[task.Key]bool
	// reconciled has each unit as it was when it was last reconciled, which may have no effect.
	reconciled map[unit.ID]unit.Unit
	// examined is the tip at which each stuck task was last looked for on the target.
	examined map[task.Key]string
	holds    map[task.Key]hold
}

// Run works until nothing more can happen, and gives the tasks of the plans that it worked on.
// There is an error unless all have landed or been dropped.
func Run(ctx context.Context, tracker *Tracker, options Options) ([]task.Task, error) {
	options.Parallel = cmp.Or(options.Parallel, DefaultParallel)
	if options.Parallel > unit.MaxChildren {
		return nil, fault.New(fault.Usage, "--parallel is from 1 to the limit of %d live children", unit.MaxChildren)
	}
	if tracker.Caller.Sandboxed() {
		return nil, fault.New(fault.Refused, "%w, where it can start no worker and move no branch", caller.ErrSandboxed)
	}
	lock, err := takeLock(tracker.Target.Repo)
	if err != nil {
		return nil, err
	}
	defer lock.Release()

	tracker.budget = options.Budget
	tracker.isConductor = true
	c := &conductor{
		Tracker:    tracker,
		options:    options,
		jobs:       newJobs(),
		watched:    map[task.Key]bool{},
		reconciled: map[unit.ID]unit.Unit{},
		examined:   map[task.Key]string{},
		holds:      map[task.Key]hold{},
	}
	if err := c.prepare(ctx); err != nil {
		return nil, err
	}
	loopErr := c.loop(ctx)
	c.Wait()
	options.Display.Board(Board{})

	tasks, err := c.list(context.WithoutCancel(ctx), task.Filter{Since: c.began})
	if loopErr != nil || err != nil {
		return tasks, errors.Join(explainStop(ctx, loopErr), err)
	}
	return tasks, errors.Join(unfinished(tasks), c.explainReady(ctx, tasks))
}

// explainReady says why a task was left ready, if that is for want of room.
func (c *conductor) explainReady(ctx context.Context, tasks []task.Task) error {
	if !slices.ContainsFunc(tasks, func(t task.Task) bool { return t.State == task.Ready }) {
		return nil
	}
	return c.Hub.Read(ctx, func(tx *hub.Tx) error { return lifecycle.RequireRoom(tx, c.owner.ID) })
}

func explainStop(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	hint := cmp.Or(fault.From(err).Hint, "workers in panes go on working; the same command carries on")
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return fault.New(fault.Failed, "the conductor has stopped: %w", err).WithHint("%s", hint)
}

// takeLock refuses a second conductor.
func takeLock(repo git.Repo) (*git.Lock, error) {
	path := filepath.Join(repo.Common, "parley", "conductor")
	if err := os.MkdirAll(path, 0o777); err != nil {
		return nil, err
	}
	lock, err := git.TryLock(path)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, fault.New(fault.Conflict, "a conductor is already running in this repository").
			WithHint("see how its tasks stand: parley task list")
	}
	return lock, err
}

func (c *conductor) list(ctx context.Context, filter task.Filter) ([]task.Task, error) {
	return hub.ReadValue(ctx, c.Hub, func(tx *hub.Tx) ([]task.Task, error) { return task.List(tx, c.Repository, filter) })
}

// prepare refuses whatever can be refused before any worker starts, and shows what is to be done.
func (c *conductor) prepare(ctx context.Context) error {
	var tasks []task.Task
	err := c.Hub.Read(ctx, func(tx *hub.Tx) (err error) {
		c.began = tx.Now
		tasks, err = task.List(tx, c.Repository, task.Filter{})
		return err
	})
	if err != nil {
		return err
	}
	settings, err := c.Target.Settings(ctx)
	if err != nil {
		return err
	}
	c.tip = settings.Tip
	c.waitsForApproval = settings.NeedsApproval || c.Caller.IsPerson()
	c.rotation = newRotation(dispatch.Dispatcher{Service: c.Service, Caller: c.Caller}, c.options)

	open := slices.DeleteFunc(tasks, func(t task.Task) bool { return t.State.IsFinished() })
	if err := c.checkOpen(ctx, open, settings); err != nil {
		return err
	}
	overview := c.overview(open, settings)
	c.options.Display.Overview(overview)
	c.Target.MarkAnnounced(overview.commands()...)
	return nil
}

func (c *conductor) checkOpen(ctx context.Context, open []task.Task, settings land.Settings) error {
	for _, t := range open {
		if t.State == task.Stuck {
			continue
		}
		if err := c.Target.RequireCheck(settings, t.Checks); err != nil {
			return fmt.Errorf("%s: %w", t.ID, err)
		}
		needsWorker := t.State == task.Ready || t.State == task.Waiting
		if !needsWorker {
			continue
		}
		if err := c.checkWorkers(t); err != nil {
			return fmt.Errorf("%s: %w", t.ID, err)
		}
	}
	if len(open) == 0 {
		return nil
	}
	if _, err := c.Target.Repo.Run(ctx, "var", "GIT_COMMITTER_IDENT"); err != nil {
		return fault.New(fault.Usage, "git does not know who is committing, so nothing could be merged").
			WithHint("set user.name and user.email with git config")
	}
	return nil
}

func (c *conductor) checkWorkers(t task.Task) error {
	workers, err := c.rotation.candidates(t)
	if err != nil {
		return err
	}
	for _, worker := range workers {
		if err := c.Target.RequireOtherReviewer(worker.Harness, t.ID); err != nil {
			return err
		}
	}
	return nil
}

// unfinished is the error for tasks that have neither landed nor been dropped.
func unfinished(tasks []task.Task) error {
	counts := task.Counts{}
	total := 0
	hint := "see why with: parley task show ID"
	for _, t := range slices.Backward(tasks) {
		state := t.Row().State
		if !state.IsFinished() {
			counts[state]++
			total++
		}
		if state == task.Stuck {
			hint = fmt.Sprintf("see why with: parley task show %s; then: parley task retry %[1]s, or parley task drop %[1]s", t.ID)
		}
	}
	if total == 0 {
		return nil
	}
	return fault.New(fault.Failed, "%s did not land: %s", text.Count(total, "task"), counts).WithHint("%s", hint)
}
