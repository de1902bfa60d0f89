package conductor

import (
	"context"
	"fmt"
	"strings"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/work/gate"
	"github.com/parley/parley/internal/work/land"
	"github.com/parley/parley/internal/work/task"
)

func (k *Tracker) reload(ctx context.Context, seen task.Task) (task.Task, error) {
	return hub.ReadValue(ctx, k.Hub, func(tx *hub.Tx) (task.Task, error) { return task.Reload(tx, seen) })
}

// Record stores the result of landing a task, and returns a failure to its worker.
func (k *Tracker) Record(ctx context.Context, seen task.Task, c land.Candidate, result land.Result) error {
	return k.record(ctx, seen, c, result, k.findFailingTip(ctx, seen, result) != "")
}

func (k *Tracker) record(ctx context.Context, seen task.Task, c land.Candidate, result land.Result, targetFails bool) error {
	return k.write(ctx, seen, func(ch *change) error {
		if ch.task.State == task.Landed {
			return nil
		}
		if err := ch.recordChecks(result); err != nil {
			return err
		}
		if result.Status == land.Landed { // That is a fact, whatever has happened to the task meanwhile.
			return ch.recordLanded(c, result)
		}
		if !ch.task.StandsAs(seen) {
			return nil
		}
		return ch.recordNotLanded(c, result, targetFails)
	})
}

func (ch *change) recordChecks(result land.Result) error {
	if len(result.Checks) == 0 {
		return nil
	}
	entry := task.Entry{Step: task.StepChecked, Detail: "passed"}
	for _, check := range result.Checks {
		entry.Checks = append(entry.Checks, task.Check(check))
		if !check.Passed {
			entry.Detail = "failed"
		}
	}
	return ch.task.Record(ch.tx, entry)
}

func (ch *change) recordLanded(c land.Candidate, result land.Result) error {
	t := &ch.task
	t.Commit = c.Commit
	unblocked, err := t.Land(ch.tx, ch.Target.Branch, result.SHA)
	if err != nil {
		return err
	}
	if err := ch.withdrawTargetFails(); err != nil {
		return err
	}
	outcome := fmt.Sprintf("landed on %s at %.12s", ch.Target.Branch, result.SHA)
	if len(unblocked) > 0 {
		ch.sayf("%s; now ready: %s", outcome, strings.Join(unblocked, ", "))
	} else {
		ch.sayf("%s", outcome)
	}
	return ch.tellClaimant(mail.TaskLanded, "Task "+t.ID+" has landed", "It "+outcome+".")
}

func (ch *change) recordNotLanded(c land.Candidate, result land.Result, targetFails bool) error {
	t := &ch.task
	waits := targetFails && ch.waitsForTarget(*t)
	if result.WasMerged {
		t.FailedOnTarget = c.Commit
	} else if result.Status != land.Empty {
		t.Known = c.Commit
	}
	f := failure{reason: describeResult(result), feedback: ch.Target.Feedback(result)}
	if targetFails {
		f.reason += "; " + ch.Target.Branch + " fails it too"
		f.feedback.Advice = append(f.feedback.Advice, "It fails on "+ch.Target.Branch+" too, without your work.",
			"If mending that is no part of your task, change nothing and finish as before.")
	}
	if len(t.Withheld) > 0 {
		withheld := "left uncommitted, as they may hold secrets: " + gate.Names(t.Withheld)
		f.reason += "; " + withheld
		f.feedback.Detail += "\nThese files were " + withheld
	}
	switch {
	case result.Status == land.Blocked, result.Status == land.NeedsApproval:
		return ch.recordWait(result.Status, f.reason)
	case t.State != task.Submitted:
		return ch.recordEarlyFailure(f)
	case result.Status == land.Empty, result.Denied:
		return ch.giveUp(f)
	case waits:
		return ch.recordWait(result.Status, f.reason+", so this task waits until that is mended")
	case targetFails:
		t.RefundAttempt()
		return ch.returnTask(f)
	}
	return ch.fail(f)
}

// describeResult is a result that is not a landing, on one line.
func describeResult(result land.Result) string {
	switch result.Status {
	case land.Empty:
		return "its worker changed nothing"
	case land.Conflict:
		return "it conflicts in " + gate.Names(result.Files)
	}
	if command := result.FailedCommand(); command != "" {
		return "a check failed: " + command
	}
	return result.Reason
}

// recordWait is for a task that a person has to let land. A request for approval is mail already.
func (ch *change) recordWait(status land.Status, reason string) error {
	t := &ch.task
	recorded := t.Reason
	t.SetReason(reason)
	if err := t.Save(ch.tx); err != nil || t.Reason == recorded {
		return err
	}
	ch.sayf("%s: %s", status, reason)
	if status != land.Blocked { // Whatever was in its way has gone.
		if err := t.SetNotice(ch.tx, 0); err != nil {
			return err
		}
		return t.Save(ch.tx)
	}
	if !ch.isConductor { // Whoever lands by hand sees the result.
		return nil
	}
	return ch.tellOwnerOfState(mail.TaskBlocked, "Task "+t.ID+" cannot land yet", t.Reason, "Once that is put right: parley land "+t.ID)
}

// recordEarlyFailure is for a branch that someone tried to land before it was submitted. It costs no attempt.
func (ch *change) recordEarlyFailure(f failure) error {
	t := &ch.task
	t.Feedback = f.forNextWorker()
	if err := t.Save(ch.tx); err != nil {
		return err
	}
	if t.State != task.Working || !t.CanReturnToHolder() {
		return nil
	}
	return ch.tellHolderOf(f)
}
