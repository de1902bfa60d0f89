package conductor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/parley/parley/internal/sys/headless"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/dispatch"
	"github.com/parley/parley/internal/work/gate"
	"github.com/parley/parley/internal/work/task"
)

// maxQuoted is how many characters of a worker's or a person's words are passed on.
const maxQuoted = 8000

// runHeadless makes one call, and records its outcome along with the worker's end.
func (s *workerStart) runHeadless(ctx context.Context) error {
	writer, err := s.rotation.dispatcher.BeginWriter(ctx, s.worker, s.request)
	if err != nil {
		return s.recordFailedStart(ctx, err)
	}
	s.sayStarted(writer.Unit().Handle)
	prompt := s.request.Brief + "\n\n" + strings.Join(s.request.HowToFinish, "\n")
	report, callErr := writer.Call(ctx, prompt+s.catchUp(ctx, writer))
	return s.recordOutcome(ctx, func(ch *change) error {
		if err := writer.End(ch.tx); err != nil {
			return err
		}
		if !ch.task.StandsAs(s.task) {
			return nil
		}
		limit, isLimited := errors.AsType[*headless.LimitError](callErr)
		switch {
		case callErr != nil && ctx.Err() != nil:
			return ch.release("its worker was stopped with the conductor")
		case isLimited:
			return ch.release(describeLimit(s.worker.Harness, s.rotation.backOff(s.worker.Harness, limit.ResetsAt)))
		case callErr != nil:
			ch.task.LastHarness = "" // The next in turn may do better.
			return ch.fail(withEarlierFeedback(ch.task, failureFrom("its worker failed", callErr)))
		case report.NeedsAnswer():
			return ch.askOwner(report)
		}
		return ch.task.Submit(ch.tx, task.Submission{Branch: ch.task.Branch(), Summary: report.Body})
	})
}

func describeLimit(harness string, until time.Time) string {
	return fmt.Sprintf("%s is rate-limited, and is left alone until %s", harness, until.Format(time.TimeOnly))
}

// catchUp merges the target into the worktree of a task that has come back, and says so. Nobody
// can answer a headless agent's request to run git, so it has to be able to mend a conflict by
// editing files. A harness of the user's own asks nobody.
func (s *workerStart) catchUp(ctx context.Context, writer *dispatch.Writer) string {
	if writer.Harness().IsCustom() || s.task.Known == "" {
		return ""
	}
	conflicts, err := writer.Unit().Worktree.BeginMerge(ctx, s.settings.Tip, "Merge "+s.Target.Branch)
	switch {
	case err != nil: // The worker's own instructions stand.
		return ""
	case len(conflicts) == 0:
		return "\n\n" + s.Target.Branch + " has already been merged into your branch."
	}
	return fmt.Sprintf("\n\nThe merge of %s into your branch has been begun for you. Edit these files so that they keep both "+
		"sides' work, with no conflict markers; the merge is then concluded for you: %s", s.Target.Branch, gate.Names(conflicts))
}

// askOwner passes on a headless worker's questions. It has no mailbox, so the reply goes to the caller.
func (ch *change) askOwner(report mail.Packet) error {
	t := &ch.task
	questions := report.Ask
	if report.AsksApproval() { // It could not hold a decision.
		questions = append(questions, "May it "+report.Action+" "+report.Target+"?")
	}
	draft := mail.Draft{
		Subject: "A question about task " + t.ID,
		Body:    text.Cut(report.Body, maxQuoted),
		Request: mail.Request{Ask: questions},
	}
	if err := draft.Check(); err != nil {
		return ch.fail(failureFrom("its question could not be sent", err))
	}
	if err := ch.sendToOwner(mail.Sender{From: t.Holder, ReplyTo: ch.address.ID}, draft); err != nil {
		return err
	}
	id := ch.sent[len(ch.sent)-1].ID
	reason := describeQuestion(mail.Message{ID: id, Unread: true}, strings.Join(questions, " "))
	ch.sayf("%s", reason)
	return t.Ask(ch.tx, int64(id), reason)
}

func describeQuestion(m mail.Message, question string) string {
	return fmt.Sprintf("waits for an answer (%s): %s", m.ReplyCommand(), question)
}

// watchQuestion gives a task to its next worker once the last one's question has been answered.
func (c *conductor) watchQuestion(ctx context.Context, t task.Task) error {
	var thread []mail.Message
	err := c.Hub.Read(ctx, func(tx *hub.Tx) error {
		return mail.Thread(tx, 0, 0, mail.ID(t.Question).String(), mail.Page{}, func(m mail.Message) error {
			thread = append(thread, m)
			return nil
		})
	})
	isUnanswered := len(thread) == 1 && thread[0].ID == mail.ID(t.Question)
	if err != nil || isUnanswered {
		return err
	}
	return c.change(ctx, t, func(ch *change) error {
		var told strings.Builder
		for _, m := range thread {
			fenced, _ := m.Fenced(maxQuoted)
			fmt.Fprintf(&told, "%s wrote:\n%s\n", m.Sender(), fenced)
			if err := mail.Withdraw(ch.tx, m.ID); err != nil {
				return err
			}
		}
		ch.task.Feedback = failure{earlier: ch.task.Feedback, feedback: advice("A question has been answered.\n" + told.String())}.forNextWorker()
		return ch.release("its question has been answered")
	})
}
