package conductor

import (
	"context"
	"fmt"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/secret"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/gate"
	"github.com/parley/parley/internal/work/land"
	"github.com/parley/parley/internal/work/task"
)

const (
	// maxWithheld is how many of the files that were left out of a commit are remembered.
	maxWithheld = 20
)

// branchTip is empty if the task has no branch, or that is gone.
func (k *Tracker) branchTip(ctx context.Context, t task.Task) (string, error) {
	if t.Branch() == "" {
		return "", nil
	}
	tip, err := k.Target.Repo.Resolve(ctx, "refs/heads/"+t.Branch())
	if fault.Is(err, fault.NotFound) {
		return "", nil
	}
	return tip, err
}

// commitAll commits what a conducted task's worker has left, and gives the tip of its branch.
func (k *Tracker) commitAll(ctx context.Context, t task.Task, subject string) (git.Committed, error) {
	worktree := t.Holder.Worktree
	if worktree.Branch != t.Branch() || !worktree.Exists() {
		tip, err := k.branchTip(ctx, t)
		if err == nil && tip == "" {
			err = fault.New(fault.NotFound, "the branch %s is gone", t.Branch())
		}
		return git.Committed{Head: tip}, err
	}
	return worktree.CommitAll(ctx, text.Line(subject, 200)+"\n\n"+taskTrailer(t), secret.IsSuggestedByName)
}

func taskTrailer(t task.Task) string { return "Task: " + t.ID }

// submissionSubject is the task's title, with a number if work has been committed for the task before.
// The number comes last, since a commit-msg hook may require a beginning such as "fix:".
func (k *Tracker) submissionSubject(ctx context.Context, t task.Task) string {
	unlanded := "refs/heads/" + k.Target.Branch + "..refs/heads/" + t.Branch()
	earlier, err := k.Target.Repo.Run(ctx, "rev-list", "--fixed-strings", "--grep="+taskTrailer(t), unlanded, "--")
	count := len(strings.Fields(earlier))
	if err != nil || count == 0 { // The number is not worth failing for.
		return t.Title
	}
	return fmt.Sprintf("%s (revision %d)", t.Title, count+1)
}

// commitSubmission gives a submitted task its commit, or else returns it.
func (k *Tracker) commitSubmission(ctx context.Context, t task.Task) error {
	k.countTokens(ctx, t.Holder)
	committed, commitErr := k.commitAll(ctx, t, k.submissionSubject(ctx, t))
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return k.change(ctx, t, func(ch *change) error {
		if ch.task.Since != t.Since { // It has been returned and submitted again.
			return nil
		}
		// The report says no more than the landing will, and the person need not read it.
		if err := mail.Withdraw(ch.tx, mail.ID(t.Report)); err != nil {
			return err
		}
		if excess := k.budget.excessOfTokens(ch.task); !excess.isNone() {
			return excess.stopFor(ch)
		}
		if commitErr != nil {
			return ch.fail(failureFrom("its changes could not be committed", commitErr))
		}
		ch.task.Commit = committed.Head
		ch.task.Withheld = committed.Withheld[:min(len(committed.Withheld), maxWithheld)]
		ch.sayf("submitted at %.12s", committed.Head)
		if len(committed.Withheld) > 0 {
			ch.sayf("left uncommitted, as they may hold secrets: %s", gate.Names(committed.Withheld))
		}
		return ch.task.Save(ch.tx)
	})
}

// candidate is a commit of the task's branch, to be landed.
func candidate(t task.Task, commit string) land.Candidate {
	return land.Candidate{
		Branch:        t.Branch(),
		Commit:        commit,
		Base:          t.Base,
		BeganOnTarget: t.Conducted,
		Known:         t.Known,
		Worker:        t.Holder,
		Task:          t.ID,
		Title:         t.Title,
		Checks:        t.Checks,
	}
}

// Candidate is for a landing by hand. It gives the task as it then stands, and what is to land:
// the submitted commit, or else the tip of its branch.
func (k *Tracker) Candidate(ctx context.Context, t task.Task) (task.Task, land.Candidate, error) {
	if t.State.IsFinished() {
		return t, land.Candidate{}, fault.New(fault.Conflict, "the task %s is already %s", t.ID, t.State)
	}
	if err := t.RequireTrusted(); err != nil {
		return t, land.Candidate{}, err
	}
	if t.State == task.Submitted && t.Commit == "" {
		if err := k.commitSubmission(ctx, t); err != nil {
			return t, land.Candidate{}, err
		}
		return k.committedCandidate(ctx, t)
	}
	if t.State == task.Submitted {
		return t, candidate(t, t.Commit), nil
	}
	tip, err := k.branchTip(ctx, t)
	if err == nil && tip == "" {
		err = fault.New(fault.NotFound, "the task %s has no branch to land", t.ID).WithHint("see how it stands: parley task show %s", t.ID)
	}
	return t, candidate(t, tip), err
}

func (k *Tracker) committedCandidate(ctx context.Context, seen task.Task) (task.Task, land.Candidate, error) {
	t, err := k.reload(ctx, seen)
	if err == nil && t.Commit == "" {
		err = fault.New(fault.Refused, "the task %s is %s: %s", t.ID, t.State, t.Reason)
	}
	return t, candidate(t, t.Commit), err
}

// recheck says whether work that has failed on the target once is to be checked there again.
type recheck bool

const (
	skipFailed    recheck = false
	recheckFailed recheck = true
)

// submitIfMerged submits a task whose branch someone has merged by hand, so that it is checked
// on the target and not built again.
func (k *Tracker) submitIfMerged(ctx context.Context, t task.Task, again recheck) (bool, error) {
	tip, err := k.branchTip(ctx, t)
	if err != nil {
		return false, err
	}
	if tip == "" { // It may have been deleted after the merge.
		tip = t.Known
	}
	if tip == "" || (tip == t.FailedOnTarget && again == skipFailed) {
		return false, nil
	}
	isMerged, err := k.Target.Holds(ctx, candidate(t, tip))
	if err != nil || !isMerged {
		return false, context.Cause(ctx) // A commit that git has pruned is not merged.
	}
	return true, k.change(ctx, t, func(ch *change) error {
		note := t.Branch() + " is already on " + k.Target.Branch
		ch.sayf("%s", note)
		return ch.task.Submit(ch.tx, task.Submission{Branch: t.Branch(), Commit: tip, Note: note})
	})
}

// examineStuck looks for a stuck task's work on the target. If that has failed there before, it
// is checked again only once in a run.
func (c *conductor) examineStuck(ctx context.Context, t task.Task) {
	again := recheck(c.examined[t.Key] == "" && t.Since < c.began)
	c.examined[t.Key] = c.tip
	c.startTending(ctx, t, func(ctx context.Context, t task.Task) error {
		_, err := c.submitIfMerged(ctx, t, again)
		return err
	})
}
