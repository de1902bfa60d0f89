package conductor

import (
	"context"
	"slices"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/work/task"
)

// admit gives the tasks whose checks may be run, and whose work the caller may land.
func (l *batchLanding) admit(ctx context.Context) ([]task.Task, error) {
	var admitted []task.Task
	for _, t := range l.tasks {
		isAdmitted, err := l.admitOne(ctx, t)
		if err != nil {
			return nil, err
		}
		if isAdmitted {
			admitted = append(admitted, t)
		}
	}
	return admitted, nil
}

func (l *batchLanding) admitOne(ctx context.Context, t task.Task) (bool, error) {
	if err := t.RequireTrusted(); err != nil {
		return false, l.giveUpFor(ctx, t, err)
	}
	noWork, err := l.whyNoWork(ctx, t)
	if err != nil {
		return false, err
	}
	if noWork != "" {
		f := failure{
			reason:   "its worker " + noWork + "; if that was its job: parley land " + t.ID,
			feedback: advice("The last worker " + noWork + "."),
		}
		return false, l.change(ctx, t, func(ch *change) error { return ch.giveUp(f) })
	}
	if t.Conducted {
		return true, nil
	}
	err = l.options.RequireMayLand(ctx, t.Holder)
	if fault.Is(err, fault.Refused) {
		return false, l.leaveSubmitted(ctx, t, err.Error()+"; a person runs: parley land "+t.ID)
	}
	return err == nil, err
}

// whyNoWork is empty unless a task's commit has changes, none of which can be its work.
func (l *batchLanding) whyNoWork(ctx context.Context, t task.Task) (string, error) {
	changed, err := l.Target.Repo.ChangedSince(ctx, "refs/heads/"+l.Target.Branch, t.Commit)
	if err != nil || len(changed) == 0 { // The landing says why.
		return "", context.Cause(ctx)
	}
	if t.AfterSetup != "" { // What is as the setup command left it is not the worker's.
		own, err := l.Target.Repo.List(ctx, "diff", "-z", "--name-only", "--no-renames", "--end-of-options", t.AfterSetup, t.Commit, "--")
		if err == nil { // git may have pruned the tree.
			slices.Sort(own)
			changed = slices.DeleteFunc(changed, func(path string) bool {
				_, isOwn := slices.BinarySearch(own, path)
				return !isOwn
			})
		}
	}
	if len(changed) == 0 {
		return "changed nothing but what the setup command writes", nil
	}
	if len(changed) > 1 {
		return "", nil
	}
	isPlan, err := hub.ReadValue(ctx, l.Hub, func(tx *hub.Tx) (bool, error) { return t.IsPlanFile(tx, changed[0]) })
	if err != nil || !isPlan {
		return "", err
	}
	return "changed nothing but the plan's file", nil
}
