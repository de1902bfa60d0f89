package dispatch

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/event"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/verdict"
	"github.com/parley/parley/internal/team/wake"
	"github.com/parley/parley/internal/text"
)

// inPane spawns a worker and waits for its report.
func (d Dispatcher) inPane(ctx, waiting context.Context, r Request, brief string) (Result, error) {
	r.Spawn.Brief = brief
	request, err := d.Pane(r.Worker, r.Spawn)
	if err != nil {
		return Result{}, err
	}
	// One that is at a dialog has sent its notice, and one that is slow may yet report.
	spawned, err := d.Spawn(ctx, d.Caller, request)
	if spawned.ID == 0 {
		return Result{}, err
	}
	u, t, err := d.logStart(ctx, spawned.ID, r)
	if err != nil {
		return Result{ID: spawned.ID.String(), Handle: spawned.Handle, Thread: spawned.Thread}, err
	}
	result, err := d.collect(waiting, u, t, r.Schema)
	result.Notes = spawned.Notes
	return result, err
}

// Resume goes on waiting for the worker on a thread, until the deadline that it
// last had unless r has a time-out.
func (d Dispatcher) Resume(ctx context.Context, thread string, r Request, show func(Batch) error) error {
	var u unit.Unit
	var t terms
	err := d.Hub.Read(ctx, func(tx *hub.Tx) (err error) {
		if u, err = unit.ByThread(tx, text.Line(thread, 200)); err != nil {
			return err
		}
		started, err := event.Filter{Type: event.DispatchStart, Terminal: u.ID.String(), Limit: 1}.Page(tx)
		if err == nil && len(started) == 0 {
			err = fault.New(fault.NotFound, "no dispatch is on the thread %q", thread).WithHint("see your workers with: parley status")
		}
		if err != nil {
			return err
		}
		return cmp.Or(d.Caller.Commands(u, "collect from"), json.Unmarshal(started[0].Data, &t))
	})
	if err == nil && r.Schema.Source == "" && t.Schema != "" {
		r.Schema, err = verdict.Parse(t.Schema)
	}
	if r.Via = Channel; err == nil && r.Timeout > 0 {
		u, t, err = d.logStart(ctx, u.ID, r)
	}
	if err != nil {
		return err
	}
	d.Wake.Observe(ctx, []unit.Unit{u})
	waiting, stop := d.patience(ctx, r)
	defer stop()
	result, err := d.collect(waiting, u, t, r.Schema)
	if result.Strategy = Channel; err != nil {
		return err
	}
	return finish([]Result{result}, show)
}

// collect waits for a worker's next word on its thread.
func (d Dispatcher) collect(waiting context.Context, u unit.Unit, t terms, schema verdict.Schema) (Result, error) {
	result := Result{ID: u.ID.String(), Handle: u.Handle, Thread: u.Thread}
	ctx := context.WithoutCancel(waiting)
	var client mail.Client
	var left time.Duration
	err := d.Hub.Read(ctx, func(tx *hub.Tx) (err error) {
		left = hub.Time(t.Deadline).Sub(tx.Now)
		client, err = mail.ParentOf(tx, mail.Client{Hub: d.Hub, Caller: d.Caller}, u)
		return err
	})
	if err != nil {
		return result, err
	}
	limited, stop := context.WithTimeout(waiting, left)
	defer stop()
	m, err := d.nextWord(limited, client, u)
	switch {
	case err != nil && waiting.Err() != nil:
		result.Verdict, result.Reason = Waiting, "it is still at work; go on waiting with: parley dispatch --resume "+u.Thread
		return result, nil
	case err != nil && limited.Err() != nil:
		result.Verdict, result.Reason = TimedOut, "it did not report in time, and has been left running"
	case err != nil:
		return result, err
	case m.ID == 0:
		result.Verdict, result.Reason = Failed, "it has exited"
	case m.Notice == mail.Blocked:
		result.judge("", mail.Request{Ask: []string{m.Body}}, schema)
	case m.Notice != "":
		result.Verdict, result.Reason, result.Result = Failed, m.Subject, m.Body
	default:
		result.judge(m.Body, m.Request, schema)
		// A plain message may as well be a question, unless a schema says that it is not.
		if result.Worktree = m.Worktree; !m.Report && (schema.Source == "" || result.Verdict == Failed) {
			result.Verdict, result.Reason, result.NeedsInput = NeedsInput, "", []string{"it wrote, and has yet to report: " + text.Line(m.Body, 500)}
		}
	}
	if m.ID != 0 {
		result.settle = func() error { return ack(ctx, client, m) }
	}
	return result, d.logEnd(ctx, u, t, result.Verdict)
}

// nextWord waits for a worker's unread mail, and passes over the notice of a dialog
// that has since been answered. If no more can come it gives the report that was
// collected before, or the zero Message.
func (d Dispatcher) nextWord(ctx context.Context, client mail.Client, u unit.Unit) (m mail.Message, err error) {
	for {
		err = d.Hub.Wait(ctx, func(tx *hub.Tx) (_ bool, err error) {
			if u, err = unit.Get(tx, u.ID); err != nil {
				return false, err
			}
			if m, err = client.Next(tx, mail.Filter{Thread: u.Thread, From: u.ID.String()}); err != nil || m.ID != 0 {
				return true, err
			}
			last, answered, err := mail.LastWord(tx, u)
			rung, unknown := wake.WokenSince(tx, u.ID, last.SentAt)
			if last.Report && !answered && !rung && (u.Recorded() == unit.Idle || u.Recorded() == unit.Exited) {
				m = last
			}
			return m.ID != 0 || u.Recorded() == unit.Exited, cmp.Or(err, unknown)
		})
		if err != nil || m.Notice != mail.Blocked || u.State() == unit.Blocked {
			return m, err
		}
		if err := ack(ctx, client, m); err != nil {
			return mail.Message{}, err
		}
	}
}

func ack(ctx context.Context, client mail.Client, m mail.Message) error {
	if _, err := client.Ack(ctx, []mail.ID{m.ID}); !fault.Is(err, fault.Conflict) {
		return err
	}
	return nil
}
