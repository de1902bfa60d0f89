package app

import (
	"context"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/work/conductor"
	"github.com/parley/parley/internal/work/land"
	"github.com/parley/parley/internal/work/task"
)

// landing is something that is to be landed by hand. Its task is zero if it is no task's work.
type landing struct {
	land.Candidate
	task task.Task
}

func (l landing) isTask() bool { return l.task.Key != 0 }

// landingsNamed turns the name of a task, a unit or a branch into what is to land. A branch that
// holds a task's work stands for that task, and so has to pass its checks.
func (a *App) landingsNamed(ctx context.Context, target *land.Target, workers []unit.Unit, name string) ([]landing, error) {
	named, err := read(ctx, a, func(tx *hub.Tx) (task.Task, error) { return task.Lookup(tx, targetRepository(tx, target), name) })
	if err != nil {
		return nil, err
	}
	c, err := a.candidateNamed(ctx, target, workers, name)
	namesNoOtherWork := fault.Is(err, fault.NotFound) || fault.Is(err, fault.Usage)
	isOpenTask := named.Branch() != "" && !named.State.IsFinished()
	switch {
	case isOpenTask && err == nil && c.Branch != named.Branch():
		return nil, fault.New(fault.Usage, "%s is both a task, on %s, and the name of the work on %s", name, named.Branch(), c.Branch).
			WithHint("name the branch: refs/heads/%s or refs/heads/%s", named.Branch(), c.Branch)
	case isOpenTask, named.Key != 0 && namesNoOtherWork:
		return []landing{{task: named}}, nil
	case err != nil:
		return nil, err
	}
	tasks, err := read(ctx, a, func(tx *hub.Tx) ([]task.Task, error) {
		return task.OnBranch(tx, targetRepository(tx, target), c.Branch)
	})
	if err != nil || len(tasks) == 0 {
		return []landing{{Candidate: c}}, err
	}
	var landings []landing
	for _, t := range tasks {
		if len(tasks) == 1 || t.State == task.Submitted {
			landings = append(landings, landing{task: t})
		}
	}
	if len(landings) == 0 {
		return nil, fault.New(fault.Usage, "%s has the work of several tasks, and none is submitted", c.Branch).WithHint("name the task")
	}
	return landings, nil
}

// workNamed is candidateNamed for a name that may be a task's too. It changes nothing.
func (a *App) workNamed(ctx context.Context, target *land.Target, workers []unit.Unit, name string) (land.Candidate, error) {
	landings, err := a.landingsNamed(ctx, target, workers, name)
	if err != nil {
		return land.Candidate{}, err
	}
	t := landings[0].task
	switch {
	case !landings[0].isTask():
		return landings[0].Candidate, nil
	case t.State == task.Landed:
		return land.Candidate{}, fault.New(fault.Conflict, "the task %s has landed, on %s at %.12s", t.ID, t.Target, t.SHA)
	case t.Branch() == "":
		return land.Candidate{}, fault.New(fault.NotFound, "the task %s has no branch yet", t.ID)
	}
	return a.candidateNamed(ctx, target, workers, "refs/heads/"+t.Branch())
}

// taskLanding gives what is to land for a task. Whoever may run the conductor may land its workers' work.
func (a *App) taskLanding(ctx context.Context, tracker *conductor.Tracker, workers []unit.Unit, t task.Task) (landing, error) {
	isCallersWorker := t.Conducted && may(a.caller, conductTasks, unit.Unit{})
	if !isCallersWorker {
		if err := a.requireMayLandFor(ctx, t.Holder); err != nil {
			return landing{}, err
		}
	}
	t, c, err := tracker.Candidate(ctx, t)
	if err == nil && !isCallersWorker {
		err = a.requireMayLand(ctx, tracker.Target, workers, c)
	}
	return landing{Candidate: c, task: t}, err
}

// followTaskLanding closes the worker of a task that has landed, unless it has another.
func (a *App) followTaskLanding(ctx context.Context, tracker *conductor.Tracker, l landing, r land.Result) (LandResult, error) {
	result := LandResult{Result: r, Onto: tracker.Target.Branch, Unit: l.Worker.Handle, Task: l.task.ID}
	if l.task.Conducted {
		return result, tracker.CleanUp(ctx, l.task)
	}
	others, err := read(ctx, a, func(tx *hub.Tx) ([]task.Task, error) { return task.HeldBy(tx, l.Worker.ID) })
	if err != nil || r.Status != land.Landed || len(others) > 0 || l.Worker.Worktree.IsZero() {
		return result, err
	}
	result.Notes, err = tracker.Target.Tidy(ctx, l.Candidate)
	return result, err
}
