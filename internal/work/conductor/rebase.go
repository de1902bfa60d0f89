package conductor

import (
	"context"
	"fmt"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/work/task"
)

// hasLostItsBase reports whether a task's work is built on changes that have since been amended or
// reset off the target. A merge would bring them back.
func (k *Tracker) hasLostItsBase(ctx context.Context, t task.Task) bool {
	if !t.Conducted || t.Base == "" || t.Base == t.Commit {
		return false
	}
	lost, err := k.Target.Repo.Run(ctx, "rev-list", "--cherry-pick", "--right-only", "--no-merges", "--end-of-options",
		"refs/heads/"+k.Target.Branch+"..."+t.Base, "--")
	if err != nil || lost == "" {
		return false
	}
	_, err = k.Target.Repo.Run(ctx, "merge-base", "--is-ancestor", "--end-of-options", t.Base, t.Commit)
	return err == nil
}

// rebase moves a submitted task's own commits onto the target, or else returns it.
func (k *Tracker) rebase(ctx context.Context, t task.Task) error {
	tip, err := k.Target.Tip(ctx)
	if err != nil {
		return err
	}
	commit, rebaseErr := k.rebaseBranch(ctx, t, tip)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	cause := fmt.Sprintf("%s no longer has %.12s, where its work began", k.Target.Branch, t.Base)
	return k.change(ctx, t, func(ch *change) error {
		if rebaseErr != nil {
			return ch.fail(failureFrom(cause, fault.New(fault.Failed, "%w", rebaseErr).WithHint("git rebase --onto %s %s", tip, t.Base)))
		}
		ch.sayf("rebased, as %s", cause)
		ch.task.Base = tip
		ch.task.Commit = commit
		return ch.task.Save(ch.tx)
	})
}

func (k *Tracker) rebaseBranch(ctx context.Context, t task.Task, onto string) (string, error) {
	head, err := k.branchTip(ctx, t)
	if err != nil {
		return "", err
	}
	if head != t.Commit || t.Holder.Worktree.Branch != t.Branch() {
		return "", fault.New(fault.Conflict, "%s has moved on, or has no worktree", t.Branch())
	}
	return t.Holder.Worktree.Rebase(ctx, t.Base, onto)
}
