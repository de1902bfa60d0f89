package conductor

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/land"
	"github.com/parley/parley/internal/work/task"
)

// failure is why an attempt has failed.
type failure struct {
	// reason is one line, for the person.
	reason string
	// feedback is for the worker.
	feedback land.Feedback
	// earlier is what the last worker was told, if it ended before it could act on that.
	earlier string
}

func advice(line string) land.Feedback { return land.Feedback{Advice: []string{line}} }

// forNextWorker is the feedback as the task keeps it.
func (f failure) forNextWorker() string {
	return strings.TrimSpace(text.Cut(f.earlier, 4*maxQuoted) + "\n\n" + f.feedback.String())
}

func withEarlierFeedback(t task.Task, f failure) failure {
	f.earlier = t.Feedback
	return f
}

// failureFrom is the failure of a step that parley took for a worker.
func failureFrom(what string, err error) failure {
	described := fault.From(err)
	reason := what + ": " + described.Message
	feedback := land.Feedback{Detail: reason}
	if described.Hint != "" {
		feedback.Advice = []string{"To mend it: " + text.Line(described.Hint, maxEventText)}
	}
	return failure{reason: reason, feedback: feedback}
}

// fail gives the task back to its worker or, if it has had all its attempts, gives it up.
func (ch *change) fail(f failure) error {
	t := &ch.task
	if limit := ch.budget.Attempts; limit > 0 && t.Attempts >= limit {
		f.reason = fmt.Sprintf("after %s: %s", text.Count(t.Attempts, "attempt"), f.reason)
		return ch.giveUp(f)
	}
	return ch.returnTask(f)
}

// returnTask gives the task back to its worker, or else makes it ready for the next.
func (ch *change) returnTask(f failure) error {
	t := &ch.task
	if err := t.Return(ch.tx, f.reason, f.forNextWorker()); err != nil {
		return err
	}
	ch.sayf("returned: %s", f.reason)
	if err := ch.logRealignment(f.reason); err != nil {
		return err
	}
	if t.State != task.Working {
		return nil
	}
	return ch.tellHolderOf(f)
}

// tellHolderOf mails a failure to the task's holder.
func (ch *change) tellHolderOf(f failure) error {
	t := ch.task
	next := []string{"The task is still yours. When that is committed, submit it with: parley task submit " + t.ID}
	if t.Conducted {
		next = []string{"The task is still yours, and your next report submits it again."}
		next = append(next, mail.AskForReport(ch.sender(t.Holder.Parent), t.Holder)...)
	}
	return ch.tellHolder(f.feedback.Draft("Task "+t.ID+" has not landed", next...))
}

// release ends a claim, and costs no attempt.
func (ch *change) release(reason string) error {
	ch.sayf("%s", reason)
	if err := ch.logRealignment(reason); err != nil {
		return err
	}
	return ch.task.Release(ch.tx, reason)
}

func (ch *change) giveUp(f failure) error {
	t := &ch.task
	wasHeld := t.State.IsHeld()
	if err := t.GiveUp(ch.tx, f.reason, f.forNextWorker()); err != nil {
		return err
	}
	ch.sayf("stuck: %s", f.reason)
	subject := "Task " + t.ID + " is stuck"
	if wasHeld {
		if err := ch.tellClaimant(mail.TaskStuck, subject, t.Reason); err != nil {
			return err
		}
	}
	body := t.Title + "\n" + t.Reason
	if t.Branch() != "" {
		body += "\nAny work is kept on " + t.Branch() + "."
	}
	return ch.tellOwnerOfState(mail.TaskStuck, subject, body,
		"To see why: parley task show "+t.ID, "To try again: parley task retry "+t.ID, "To withdraw it: parley task drop "+t.ID)
}

// giveUpFor gives up a task because of an error that another attempt would meet too.
func (k *Tracker) giveUpFor(ctx context.Context, t task.Task, cause error) error {
	if errors.Is(cause, task.ErrChanged) {
		return nil
	}
	described := fault.From(cause)
	reason := described.Message
	if described.Hint != "" {
		reason += "; " + described.Hint
	}
	return k.change(ctx, t, func(ch *change) error { return ch.giveUp(failure{reason: reason}) })
}
