package conductor

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/logfile"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/spawn"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/usage"
	"github.com/parley/parley/internal/work/task"
)

// maxRetrying is how long a worker that retries a refused request keeps its task, and so its context.
const maxRetrying = time.Minute

// watch looks after a task that is being worked on. It reports whether the conductor has to stay for it.
func (c *conductor) watch(ctx context.Context, s snapshot, t task.Task) (bool, error) {
	worker := t.Holder
	switch {
	case c.jobs.find(tending, t.Key) != nil:
		return true, nil
	case c.jobs.find(starting, t.Key) != nil:
		return true, c.keepToBudget(ctx, s, t)
	case t.Question != 0:
		return true, c.watchQuestion(ctx, t)
	case spawn.NeedsReconciling(worker) && c.reconciled[worker.ID] != worker:
		c.reconciled[worker.ID] = worker
		c.startTending(ctx, t, c.reconcile)
		return true, nil
	case t.IsAbandoned():
		return true, c.recordEnd(ctx, t)
	case !t.Conducted || worker.Elsewhere():
		// A script's handle outlasts its runs, and a caller cannot submit while it waits for this.
		hasProcess := worker.MainProcess() != "" && worker.Liveness() != proc.Gone
		return hasProcess && worker.ID != c.Caller.Self.ID, nil
	}
	c.watched[t.Key] = true
	if s.isTick && c.budget.MaxTokens > 0 {
		c.countTokens(ctx, worker)
	}
	return true, c.watchPane(ctx, s, t)
}

func (c *conductor) reconcile(ctx context.Context, t task.Task) error {
	if err := c.Reconcile(ctx, t.Holder); err != nil {
		c.Log.Warn("cannot reconcile a worker", logfile.Unit(t.Holder.ID, t.Holder.Handle), "error", err)
	}
	return nil
}

func (k *Tracker) countTokens(ctx context.Context, worker unit.Unit) {
	if err := usage.Refresh(ctx, k.Hub, worker); err != nil {
		k.Log.Warn("cannot count a worker's tokens", logfile.Unit(worker.ID, worker.Handle), "error", err)
	}
}

// recordEnd deals with a holder that ended without submitting. That costs an attempt only if this
// conductor saw it at work: otherwise it may have ended with the last conductor, or in a reboot.
func (c *conductor) recordEnd(ctx context.Context, t task.Task) error {
	hasFailed := t.Conducted && c.watched[t.Key]
	return c.change(ctx, t, func(ch *change) error {
		worker := ch.task.Holder
		if !ch.task.IsAbandoned() { // It has just been resumed.
			return nil
		}
		if t.Conducted {
			if err := mail.Withdraw(ch.tx, mail.ID(worker.Notice)); err != nil {
				return err
			}
		}
		if !hasFailed {
			return ch.release(t.HolderEnded())
		}
		reason := "its worker " + describeExit(worker.Exit()) + " without reporting"
		return ch.fail(withEarlierFeedback(ch.task, failure{reason: reason, feedback: advice("The last attempt failed, as " + reason + ".")}))
	})
}

func describeExit(exit unit.Exit) string {
	switch {
	case exit.Reason == unit.ExitClosed:
		return "was closed"
	case exit.Reason == unit.ExitFinished:
		return "quit"
	case exit.Status > 0:
		return fmt.Sprintf("crashed, with status %d,", exit.Status)
	}
	return "crashed"
}

// watchPane looks after a worker that is alive in a pane.
func (c *conductor) watchPane(ctx context.Context, s snapshot, t task.Task) error {
	worker := t.Holder
	var last mail.Message
	err := c.Hub.Read(ctx, func(tx *hub.Tx) (err error) {
		last, _, err = mail.LastWord(tx, worker)
		return err
	})
	if err != nil {
		return err
	}
	if worker.State() == unit.Limited {
		if c.handOver(ctx, s.now, t) {
			return nil
		}
	}
	isQuiet := last.Notice == mail.Quiet && !worker.OwesReport && worker.State() == unit.Idle && last.SentAt >= t.Since
	if isQuiet {
		return c.change(ctx, t, func(ch *change) error { return ch.remind(last) })
	}
	if reason := waitsFor(worker, last); reason != "" {
		return c.stopClock(ctx, t, reason)
	}
	return c.keepToBudget(ctx, s, t)
}

// remind costs an attempt. Work that its worker has not called finished is not landed, even if it would pass.
func (ch *change) remind(quiet mail.Message) error {
	if ch.task.Holder.OwesReport { // Someone has just written to it.
		return nil
	}
	if err := mail.Withdraw(ch.tx, quiet.ID); err != nil {
		return err
	}
	return ch.fail(failure{
		reason:   "its worker ended its turn without reporting. " + quiet.Body,
		feedback: advice("Your turn ended with no report. If you need an answer to go on, ask with: parley report --ask 'QUESTION'"),
	})
}

// waitsFor says what a worker in a pane is waiting for, if that is a person or a reset. last is
// its last message.
func waitsFor(worker unit.Unit, last mail.Message) string {
	isUnanswered := last.ID != 0 && last.Notice == "" && !worker.OwesReport
	switch {
	case worker.State() == unit.Blocked:
		return fmt.Sprintf("waits at a dialog (parley unit focus %s): %s", worker.Handle, worker.Dialog())
	case worker.State() == unit.Limited && worker.LimitResetsAt() != 0:
		return "waits for its rate limit to end, at " + worker.LimitResetsAt().UTC().Local().Format(time.TimeOnly)
	case worker.State() == unit.Limited:
		return "waits for its rate limit to end"
	case last.Notice == mail.Unwakeable && last.Unread:
		return "cannot be woken: " + last.Body
	case isUnanswered && last.AsksApproval():
		return fmt.Sprintf("waits for approval (parley decision approve %s) to %s %s", last.ID, last.Action, last.Target)
	case isUnanswered && last.NeedsAnswer():
		return describeQuestion(last, strings.Join(last.Ask, " "))
	case isUnanswered && worker.State() == unit.Idle: // A plain message may be a question.
		return describeQuestion(last, last.Body)
	}
	return ""
}

// handOver releases a rate-limited worker's task if another harness is free to take its worktree.
func (c *conductor) handOver(ctx context.Context, now hub.Time, t task.Task) bool {
	limited := t.Holder.Harness
	c.rotation.keepLimited(limited)
	mayEndSoon := t.Holder.IsRetrying() && max(now, t.Holder.LimitResetsAt()).Sub(t.Holder.Since()) < maxRetrying
	if mayEndSoon {
		return false
	}
	next, isFree, _ := c.rotation.choose(t) // If no other can be used, it waits.
	if !isFree || next.Harness == limited {
		return false
	}
	c.rotation.backOff(limited, t.Holder.LimitResetsAt().UTC())
	reason := fmt.Sprintf("%s is rate-limited, so its worktree goes to %s", limited, next.Harness)
	c.startTending(ctx, t, func(ctx context.Context, t task.Task) error { return c.dismiss(ctx, t, reason) })
	return true
}

// dismiss releases a task and closes its worker, which would otherwise go on at the reset, and
// keep its place among the owner's children from its successor.
func (k *Tracker) dismiss(ctx context.Context, t task.Task, reason string) error {
	isReleased := false
	err := k.change(ctx, t, func(ch *change) error {
		isReleased = true
		return ch.release(reason)
	})
	if err == nil && isReleased {
		k.warn(ctx, t, "its worker could not be closed", k.vacate(ctx, t))
	}
	return err
}

func (c *conductor) stopClock(ctx context.Context, t task.Task, reason string) error {
	recorded := t.Reason
	t.SetReason(reason)
	if !t.Clock.IsRunning() && t.Reason == recorded {
		return nil
	}
	return c.change(ctx, t, func(ch *change) error {
		ch.sayf("%s", reason)
		ch.task.SetReason(reason)
		ch.task.Clock.Stop(ch.tx.Now)
		return ch.task.Save(ch.tx)
	})
}

// keepToBudget keeps a task's clock running, and gives the task up once it is past a budget.
func (c *conductor) keepToBudget(ctx context.Context, s snapshot, t task.Task) error {
	if t.Question != 0 { // Its call has just ended.
		return nil
	}
	if excess := c.budget.excess(t, s.now); !excess.isNone() {
		return c.change(ctx, t, excess.stopFor)
	}
	if !t.Clock.NeedsRun(s.now) {
		return nil
	}
	return c.change(ctx, t, func(ch *change) error {
		if ch.task.Question != 0 {
			return nil
		}
		if !ch.task.Clock.IsRunning() {
			ch.sayf("is working again")
			ch.task.Reason = ""
		}
		ch.task.Clock.Run(ch.tx.Now)
		return ch.task.Save(ch.tx)
	})
}
