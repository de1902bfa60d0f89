package conductor

import (
	"context"
	"fmt"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/work/task"
)

// rebase moves a submitted task's own commits onto the target, from a commit that the target no
// longer has. If they do not apply, it returns the task.
func (k *Tracker) rebase(ctx context.Context, t task.Task, removed string) error {
	tip, err := k.Target.Tip(ctx)
	if err != nil {
		return err
	}
	commit, rebaseErr := k.rebaseBranch(ctx, t, removed, tip)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	cause := fmt.Sprintf("%s no longer has %.12s, which its work is built on", k.Target.Branch, removed)
	return k.change(ctx, t, func(ch *change) error {
		if rebaseErr != nil {
			return ch.fail(failureFrom(cause, fault.New(fault.Failed, "%w", rebaseErr).WithHint("git rebase --onto %s %s", tip, removed)))
		}
		ch.sayf("rebased, as %s", cause)
		ch.task.Base = tip
		ch.task.Commit = commit
		return ch.task.Save(ch.tx)
	})
}

func (k *Tracker) rebaseBranch(ctx context.Context, t task.Task, removed, onto string) (string, error) {
	head, err := k.branchTip(ctx, t)
	if err != nil {
		return "", err
	}
	if head != t.Commit || t.Holder.Worktree.Branch != t.Branch() {
		return "", fault.New(fault.Conflict, "%s has moved on, or has no worktree", t.Branch())
	}
	return t.Holder.Worktree.Rebase(ctx, removed, onto)
}
