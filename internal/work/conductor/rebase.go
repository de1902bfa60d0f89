package conductor

import (
	"context"
	"fmt"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/task"
)

// rebase moves a submitted task's own commits onto the target, from a commit that the target no
// longer has. If they do not apply, it returns the task.
func (k *Tracker) rebase(ctx context.Context, t task.Task, removed string) error {
	var base string
	commit, rebaseErr := k.rebaseBranch(ctx, t, removed)
	if rebaseErr == nil {
		base, rebaseErr = k.Target.Repo.Run(ctx, "merge-base", "refs/heads/"+k.Target.Branch, commit)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	cause := fmt.Sprintf("%s no longer has %.12s, which its work is built on", k.Target.Branch, removed)
	return k.change(ctx, t, func(ch *change) error {
		if rebaseErr != nil {
			byHand := text.Command([]string{"git", "rebase", "--onto", k.Target.Branch, removed})
			return ch.fail(failureFrom(cause, fault.New(fault.Failed, "%w", rebaseErr).WithHint("%s", byHand)))
		}
		ch.sayf("rebased, as %s", cause)
		ch.task.Base = base
		ch.task.Commit = commit
		return ch.task.Save(ch.tx)
	})
}

func (k *Tracker) rebaseBranch(ctx context.Context, t task.Task, removed string) (string, error) {
	head, err := k.branchTip(ctx, t)
	if err != nil {
		return "", err
	}
	if head == "" || t.Holder.Worktree.Branch != t.Branch() {
		return "", fault.New(fault.NotFound, "%s is gone, or has no worktree", t.Branch())
	}
	if head == t.Commit {
		return k.Target.Rebase(ctx, candidate(t, head), removed)
	}
	isStillBuiltOnIt, err := k.Target.Repo.Contains(ctx, head, removed)
	if isStillBuiltOnIt {
		return "", fault.New(fault.Conflict, "%s has moved on since it was submitted", t.Branch())
	}
	return head, err // A run that was interrupted has rebased it.
}
