package app

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/files"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/event"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/work/plan"
	"github.com/parley/parley/internal/work/task"
)

// workDir is where the caller works. An MCP server's own directory may be another session's.
func (a *App) workDir() string {
	isElsewhere := a.caller.Serves != "" || git.Identify(a.caller.Dir) == ""
	if isElsewhere && a.caller.Self.Dir != "" && !a.caller.Self.Elsewhere() {
		return a.caller.Self.Dir
	}
	return a.caller.Dir
}

// taskRepository is the one whose tasks the caller means.
func (a *App) taskRepository(tx *hub.Tx) (git.Identity, error) {
	dir := a.workDir()
	repository := unit.RepositoryAt(tx, dir)
	if repository == "" {
		return "", fault.New(fault.Usage, "tasks belong to a repository, and %s is not in a git checkout", dir)
	}
	return repository.Innermost(dir), nil
}

func (a *App) findTask(tx *hub.Tx, id string) (task.Task, error) {
	repository, err := a.taskRepository(tx)
	if err != nil {
		return task.Task{}, err
	}
	return task.Find(tx, repository, id)
}

// checkHarness refuses a name that is given, and is no harness's.
func (a *App) checkHarness(name string) error {
	if name == "" {
		return nil
	}
	_, err := harness.Find(a.settings, name)
	return err
}

// AddTask stores one task. If id is empty, it is given one.
func (a *App) AddTask(ctx context.Context, id string, spec task.Spec) (task.Row, error) {
	if err := a.require(planTasks); err != nil {
		return task.Row{}, err
	}
	if err := a.checkHarness(spec.Harness); err != nil {
		return task.Row{}, err
	}
	if _, err := a.resolveWorker(WorkerChoice{Role: spec.Agent}); err != nil {
		return task.Row{}, err
	}
	return write(ctx, a, func(tx *hub.Tx) (task.Row, error) {
		repository, err := a.taskRepository(tx)
		if err != nil {
			return task.Row{}, err
		}
		added, err := task.Add(tx, repository, id, spec)
		return added.Row(), err
	})
}

// ImportOptions say how to import a plan.
type ImportOptions struct {
	plan.Options
	// DryRun stores nothing.
	DryRun bool
}

// errDryRun undoes an import's transaction.
var errDryRun = errors.New("it is only a dry run")

// ImportPlan stores the tasks of a plan file: all of them, or none.
func (a *App) ImportPlan(ctx context.Context, path string, options ImportOptions) (task.Imported, error) {
	if err := a.require(planTasks); err != nil {
		return task.Imported{}, err
	}
	root := config.Workspace(a.workDir())
	if config.IsCheckout(root) {
		options.Checkouts = []string{root, git.Identify(root).Innermost(root).Path()}
	}
	read, err := plan.Read(path, options.Options)
	if err != nil {
		return task.Imported{}, err
	}
	if err := a.checkHarnesses(read); err != nil {
		return task.Imported{}, err
	}
	name, err := a.planName(path)
	if err != nil {
		return task.Imported{}, err
	}
	var imported task.Imported
	err = a.hub.Write(ctx, func(tx *hub.Tx) error {
		repository, err := a.taskRepository(tx)
		if err != nil {
			return err
		}
		imported, err = task.Import{Repository: repository, Path: name, Root: root, Plan: read}.Store(tx)
		if err != nil {
			return err
		}
		if options.DryRun {
			return errDryRun
		}
		data := event.Data{"kind": "plan", "path": name, "tasks": len(imported.Tasks)}
		if err := event.Log(tx, a.caller.Author(), event.ArtifactReady, data); err != nil {
			return err
		}
		return imported.TrustChecks()
	})
	if err != nil && !errors.Is(err, errDryRun) {
		return task.Imported{}, err
	}
	return imported, nil
}

func (a *App) checkHarnesses(p plan.Plan) error {
	isKnown := map[string]bool{}
	for _, t := range p.Tasks {
		if isKnown[t.Harness] {
			continue
		}
		if err := a.checkHarness(t.Harness); err != nil {
			return fmt.Errorf("%s: %w", t.Place, err)
		}
		isKnown[t.Harness] = true
	}
	return nil
}

// planName is a file's path from the root of its checkout, and so is the same in every worktree.
// Outside the caller's repository it is the absolute path.
func (a *App) planName(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	absolute = files.RealPath(absolute)
	root := config.Workspace(filepath.Dir(absolute))
	own := git.Identify(a.workDir()).Innermost(a.workDir())
	if !config.IsCheckout(root) || !isIn(own, root) {
		return absolute, nil
	}
	return filepath.Rel(root, absolute)
}

// Tasks lists the tasks of the caller's repository.
func (a *App) Tasks(ctx context.Context, filter task.Filter) ([]task.Row, error) {
	if err := a.require(observe); err != nil {
		return nil, err
	}
	return read(ctx, a, func(tx *hub.Tx) ([]task.Row, error) {
		repository, err := a.taskRepository(tx)
		if err != nil {
			return nil, err
		}
		tasks, err := task.List(tx, repository, filter)
		return task.Rows(tasks), err
	})
}

// Task gives one task, with its history.
func (a *App) Task(ctx context.Context, id string) (task.Row, error) {
	if err := a.require(observe); err != nil {
		return task.Row{}, err
	}
	return read(ctx, a, func(tx *hub.Tx) (task.Row, error) {
		t, err := a.findTask(tx, id)
		if err != nil {
			return task.Row{}, err
		}
		row := t.Row()
		row.History, err = t.History(tx)
		return row, err
	})
}

// RetryTasks makes stuck tasks ready again: all of those named, or none. With no ids it takes every stuck one.
func (a *App) RetryTasks(ctx context.Context, ids []string, options task.RetryOptions) ([]task.Row, error) {
	if err := a.require(planTasks); err != nil {
		return nil, err
	}
	if err := a.checkHarness(options.Harness); err != nil {
		return nil, err
	}
	return write(ctx, a, func(tx *hub.Tx) ([]task.Row, error) {
		tasks, err := a.namedOrStuck(tx, ids)
		if err != nil {
			return nil, err
		}
		for i := range tasks {
			t := &tasks[i]
			if options.Checks != nil && t.HasStarted() && t.Holder.ID == a.caller.Self.ID {
				return nil, fault.New(fault.Refused, "%s has worked on %s, and so may not change its checks", a.caller.Name(), t.ID).
					WithHint("tell the owner what is wrong with them: parley report --body 'WHY'")
			}
			if err := t.Retry(tx, a.caller.Name(), options); err != nil {
				return nil, err
			}
		}
		if options.Checks == nil {
			return task.Rows(tasks), nil
		}
		for _, t := range tasks {
			if err := t.TrustChecks(); err != nil {
				return nil, err
			}
		}
		return task.Rows(tasks), nil
	})
}

func (a *App) namedOrStuck(tx *hub.Tx, ids []string) ([]task.Task, error) {
	repository, err := a.taskRepository(tx)
	if err != nil {
		return nil, err
	}
	if len(ids) == 0 {
		active, err := task.Active(tx, repository)
		return slices.DeleteFunc(active, func(t task.Task) bool { return t.State != task.Stuck }), err
	}
	var tasks []task.Task
	for _, id := range distinctBy(ids, func(id string) string { return id }) {
		t, err := task.Find(tx, repository, id)
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, t)
	}
	return tasks, nil
}

// Dropped is what withdrawing some tasks has done.
type Dropped struct {
	Tasks []task.Row `json:"tasks"`
	// Unblocked are the ids of the tasks that are ready because of it.
	Unblocked []string `json:"unblocked"`
}

// DropTasks withdraws tasks, all of them or none, and tells those who are working on them.
func (a *App) DropTasks(ctx context.Context, ids []string) (Dropped, error) {
	if err := a.require(planTasks); err != nil {
		return Dropped{}, err
	}
	ids = distinctBy(ids, func(id string) string { return id })
	holders, err := read(ctx, a, func(tx *hub.Tx) ([]unit.Unit, error) { return a.holdersOf(tx, ids) })
	if err != nil {
		return Dropped{}, err
	}
	a.countTokens(ctx, holders...)
	var notices []mail.Sent
	dropped, err := write(ctx, a, func(tx *hub.Tx) (Dropped, error) {
		dropped := Dropped{Unblocked: []string{}}
		for _, id := range ids {
			t, err := a.findTask(tx, id)
			if err != nil {
				return Dropped{}, err
			}
			sent, err := a.tellOfDrop(tx, t)
			if err != nil {
				return Dropped{}, err
			}
			notices = append(notices, sent...)
			unblocked, err := t.Drop(tx, "dropped by "+a.caller.Name())
			if err != nil {
				return Dropped{}, err
			}
			dropped.Tasks = append(dropped.Tasks, t.Row())
			dropped.Unblocked = append(dropped.Unblocked, unblocked...)
		}
		dropped.Unblocked = slices.DeleteFunc(dropped.Unblocked, func(id string) bool { return slices.Contains(ids, id) })
		return dropped, nil
	})
	if err != nil {
		return Dropped{}, err
	}
	for _, sent := range notices {
		a.wake.Announce(ctx, sent)
	}
	return dropped, nil
}

// tellOfDrop gives the notice that it has sent to a task's holder, if it has one.
func (a *App) tellOfDrop(tx *hub.Tx, t task.Task) ([]mail.Sent, error) {
	if !t.State.IsHeld() || !t.CanReturnToHolder() {
		return nil, nil
	}
	sender, err := a.ownSender(tx)
	if err != nil {
		return nil, err
	}
	sent, err := mail.Store(tx, sender, []unit.Unit{t.Holder}, mail.Draft{
		Subject: "Task " + t.ID + " has been dropped",
		Thread:  t.Holder.Thread,
		Request: mail.Request{Notice: mail.TaskDropped},
	}.WithNext("Stop work on it. Its branch is kept."))
	return []mail.Sent{sent}, err
}

func (a *App) holdersOf(tx *hub.Tx, ids []string) ([]unit.Unit, error) {
	var holders []unit.Unit
	for _, id := range ids {
		t, err := a.findTask(tx, id)
		if err != nil {
			return nil, err
		}
		if t.State.IsHeld() {
			holders = append(holders, t.Holder)
		}
	}
	return holders, nil
}
