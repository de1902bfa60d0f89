package conductor

import (
	"context"
	"fmt"
	"sync"

	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/team/event"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/spawn"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/land"
	"github.com/parley/parley/internal/work/task"
)

const (
	// maxEventText is how many characters of a reason go into an event.
	maxEventText = 500
	maxSubject   = 200
)

// TrackerOptions say whose tasks are tracked, and for whom.
type TrackerOptions struct {
	*spawn.Service
	Caller     caller.Principal
	Repository git.Identity
	Target     *land.Target
	// Owner names the owner, if there are several.
	Owner string
	// NeedsOwner refuses to go on if there are several, and none is named.
	NeedsOwner bool
	// Notify is told of each thing that happens to a task. It may be called concurrently.
	Notify func(format string, args ...any)
}

// Tracker records what becomes of tasks, and tells those who have to know. The conductor uses
// one, and so does a landing by hand.
type Tracker struct {
	TrackerOptions
	budget Budget
	// isConductor is false for a landing by hand.
	isConductor bool
	baseline    baseline
	// address is the caller's own.
	address unit.Unit
	// owner is the workers' parent, and is told of what needs a person. If the hub has no owner, it is the caller.
	owner   unit.Unit
	wakeUps sync.WaitGroup
}

// NewTracker finds who is to be told. The caller ends with Wait.
func NewTracker(ctx context.Context, options TrackerOptions) (*Tracker, error) {
	k := &Tracker{TrackerOptions: options, baseline: baseline{failing: map[string]string{}}}
	err := k.Hub.Write(ctx, func(tx *hub.Tx) (err error) {
		k.address, err = k.Caller.Address(tx)
		if err != nil {
			return err
		}
		owners, err := unit.Owners(tx)
		if err != nil {
			return err
		}
		k.owner = k.address
		owner, err := k.Caller.ResolveOwner(tx, options.Owner)
		if err == nil {
			k.owner = owner
		} else if options.NeedsOwner && (len(owners) > 0 || options.Owner != "") {
			return err
		}
		return nil
	})
	return k, err
}

// Wait returns once everyone who has been mailed has been woken, as far as they can be.
func (k *Tracker) Wait() { k.wakeUps.Wait() }

// sender is a unit's parent, for which the caller acts, or else the caller. A person always writes as the owner.
func (k *Tracker) sender(parent unit.ID) mail.Sender {
	switch {
	case k.Caller.IsPerson():
		return mail.Sender{From: k.owner, Repository: k.Repository}
	case parent != k.owner.ID || k.owner.ID == k.address.ID:
		return mail.Sender{From: k.address, Repository: k.Repository}
	}
	return mail.Sender{From: k.owner, Via: k.address.ID, Repository: k.Repository}
}

// change is one transaction on a task, with what is to be announced once it has been committed.
type change struct {
	*Tracker
	tx   *hub.Tx
	task task.Task
	sent []mail.Sent
	news []string
}

// change runs fn on a task, unless someone else has dealt with it since seen was read.
func (k *Tracker) change(ctx context.Context, seen task.Task, fn func(*change) error) error {
	return k.write(ctx, seen, func(ch *change) error {
		if !ch.task.StandsAs(seen) {
			return nil
		}
		return fn(ch)
	})
}

// write runs fn on a task as it now stands. It does so even after ctx has ended, since it
// records what has already happened.
func (k *Tracker) write(ctx context.Context, seen task.Task, fn func(*change) error) error {
	var ch *change
	err := k.Hub.Write(context.WithoutCancel(ctx), func(tx *hub.Tx) error {
		t, err := task.Reload(tx, seen)
		if err != nil {
			return err
		}
		ch = &change{Tracker: k, tx: tx, task: t}
		return fn(ch)
	})
	if err != nil {
		return err
	}
	for _, line := range ch.news {
		k.Notify("%s: %s", seen.ID, line)
	}
	for _, sent := range ch.sent {
		k.wakeUps.Go(func() { k.announce(context.WithoutCancel(ctx), seen, sent) }) // It may outlast the job.
	}
	return nil
}

func (k *Tracker) announce(ctx context.Context, t task.Task, sent mail.Sent) {
	for _, outcome := range k.Wake.Announce(ctx, sent).Deliveries {
		if outcome.Fix != "" {
			k.Notify("%s: %s", t.ID, outcome.Warning)
		}
	}
}

func (ch *change) sayf(format string, args ...any) {
	ch.news = append(ch.news, text.Line(fmt.Sprintf(format, args...), maxEventText))
}

func (ch *change) log(op string, data event.Data) error {
	return event.LogTask(ch.tx, ch.Caller.Author(), op, ch.task.ID, data)
}

func (ch *change) logRealignment(reason string) error {
	return ch.log(event.Realignment, event.Data{"reason": text.Line(reason, maxEventText), "unit": ch.task.Holder.Handle})
}

// logIntent records what the conductor is about to do with some tasks.
func (k *Tracker) logIntent(ctx context.Context, intent string, tasks ...task.Task) error {
	return k.Hub.WriteNoSync(ctx, func(tx *hub.Tx) error {
		for _, t := range tasks {
			if err := event.LogTask(tx, k.Caller.Author(), event.Intent, t.ID, event.Data{"intent": intent}); err != nil {
				return err
			}
		}
		return nil
	})
}

func (ch *change) send(sender mail.Sender, draft mail.Draft, to ...unit.Unit) error {
	draft.Subject = text.Line(draft.Subject, maxSubject)
	draft.Body = text.Clean(draft.Body)
	sent, err := mail.Store(ch.tx, sender, to, draft)
	ch.sent = append(ch.sent, sent)
	return err
}

// sendToOwner prefers, to the shell that has stood in, the owners who have been registered since.
func (ch *change) sendToOwner(sender mail.Sender, draft mail.Draft) error {
	if ch.owner.Kind != unit.Shell {
		return ch.send(sender, draft, ch.owner)
	}
	owners, err := unit.Owners(ch.tx)
	if err != nil {
		return err
	}
	if len(owners) > 0 {
		return ch.send(sender, draft, owners...)
	}
	return ch.send(sender, draft, ch.owner)
}

// tellHolder mails the task's holder, on the thread of its brief.
func (ch *change) tellHolder(draft mail.Draft) error {
	holder := ch.task.Holder
	draft.Thread = holder.Thread
	return ch.send(ch.sender(holder.Parent), draft, holder)
}

// tellClaimant sends a notice to a holder that the conductor did not start, and so does not close.
func (ch *change) tellClaimant(notice mail.Notice, subject, body string) error {
	if ch.task.Conducted || !ch.task.CanReturnToHolder() {
		return nil
	}
	return ch.tellHolder(noticeDraft(notice, subject, body).WithNext("It is no longer yours. For another: parley task claim"))
}

func noticeDraft(notice mail.Notice, subject, body string) mail.Draft {
	return mail.Draft{Subject: subject, Body: body, Request: mail.Request{Notice: notice}}
}

// tellOwner sends a notice. next are the lines that say what to do about it.
func (ch *change) tellOwner(notice mail.Notice, subject, body string, next ...string) error {
	return ch.sendToOwner(ch.sender(0), noticeDraft(notice, subject, body).WithNext(next...))
}

// tellOwnerOfState is tellOwner for a notice that is withdrawn when the task's state changes.
func (ch *change) tellOwnerOfState(notice mail.Notice, subject, body string, next ...string) error {
	if err := ch.tellOwner(notice, subject, body, next...); err != nil {
		return err
	}
	if err := ch.task.SetNotice(ch.tx, ch.sent[len(ch.sent)-1].ID); err != nil {
		return err
	}
	return ch.task.Save(ch.tx)
}
