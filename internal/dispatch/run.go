package dispatch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/parley/parley/internal/event"
	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/git"
	"github.com/parley/parley/internal/harness"
	"github.com/parley/parley/internal/headless"
	"github.com/parley/parley/internal/hub"
	"github.com/parley/parley/internal/mail"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/unit"
	"github.com/parley/parley/internal/verdict"
)

// terms are what a dispatch began with. They are the data of its first event.
type terms struct {
	Began    int64  `json:"began"` // Unix milliseconds, as is the next
	Deadline int64  `json:"deadline"`
	Schema   string `json:"schema"`
}

func (d Dispatcher) logStart(ctx context.Context, id unit.ID, r Request) (u unit.Unit, t terms, err error) {
	err = d.Hub.Write(ctx, func(tx *hub.Tx) error {
		u, err = unit.Update(tx, id, func(u *unit.Unit) {
			if u.Kind == unit.Cold {
				u.Become(unit.Busy, tx.Now)
			}
		})
		t = terms{int64(tx.Now), int64(tx.Now.Add(r.Timeout)), r.Schema.Source}
		return cmp.Or(err, event.Log(tx, u.Author(), event.DispatchStart, event.Data{
			"id": id, "strategy": r.Via, "by": d.Caller.Name(), "role": r.Worker.Role.Name, "began": t.Began, "deadline": t.Deadline, "schema": t.Schema,
		}))
	})
	return u, t, err
}

func (d Dispatcher) logEnd(ctx context.Context, u unit.Unit, t terms, v Verdict) error {
	return d.Hub.Write(context.WithoutCancel(ctx), func(tx *hub.Tx) error {
		var err error
		if v == TimedOut {
			err = event.Log(tx, u.Author(), event.BudgetExceeded, event.Data{
				"budget": "seconds", "limit": float64(t.Deadline-t.Began) / 1000, "used": float64(int64(tx.Now)-t.Began) / 1000,
			})
		}
		err = cmp.Or(err, event.Log(tx, u.Author(), event.DispatchEnd, event.Data{"id": u.ID, "verdict": v}))
		if err == nil && u.Kind == unit.Cold {
			_, err = unit.Update(tx, u.ID, func(stored *unit.Unit) {
				if stored.Worktree = u.Worktree; u.Worktree.IsZero() {
					stored.Discard(tx.Now)
				} else {
					stored.Release(tx.Now)
				}
			})
		}
		return err
	})
}

const coldRules = `

You work alone in %s, and nobody can answer you while you do. Start no other agent. Your final message is your result.
If you cannot finish without an answer, make it exactly: {"parley":"report","body":"what you have so far","ask":["your question"]}`

// cold runs a brief in a headless harness.
func (d Dispatcher) cold(ctx context.Context, r Request, brief string) (Result, error) {
	h, err := harness.Find(d.Config, r.Worker.Harness)
	if err != nil {
		return Result{}, err
	}
	u, _, err := d.Prepare(ctx, unit.Unit{Kind: unit.Cold, Harness: h.Name}, r.Spawn.Handle, r.Spawn.Site)
	if err != nil {
		return Result{}, err
	}
	result := Result{ID: u.ID.String(), Handle: u.Handle}
	_, t, err := d.logStart(ctx, u.ID, r)
	if err != nil {
		return result, errors.Join(err, d.Abandon(ctx, u))
	}
	answer, err := headless.Run(ctx, headless.Call{
		Harness: h, Job: harness.Job{Tuning: r.Worker.Tuning, Dir: u.Dir, Write: r.Write}, Limit: r.Timeout,
		Prompt: r.Worker.brief(brief) + fmt.Sprintf(coldRules, u.Dir), Env: slices.Concat(unit.Anonymous(), u.Identity(), []string{d.Hub.Variable()}),
	})
	var packet mail.Packet
	switch result.Usage = answer.Usage; {
	case fault.Is(err, fault.TimedOut):
		result.Verdict, result.Reason = TimedOut, err.Error()
	case err != nil:
		result.Verdict, result.Reason = Failed, err.Error()
	case json.Unmarshal([]byte(verdict.Unfence(answer.Text)), &packet) == nil && packet.Parley == "report":
		if result.judge(packet.Body, packet.Request, r.Schema); packet.Action != "" {
			result.NeedsInput[len(result.NeedsInput)-1] += " (" + d.askOwner(ctx, u, packet) + ")"
		}
	default:
		result.judge(answer.Text, mail.Request{}, r.Schema)
	}
	result.Worktree = keepIfUsed(context.WithoutCancel(ctx), &u)
	return result, d.logEnd(ctx, u, t, result.Verdict)
}

// askOwner passes on a cold unit's request for approval, as the caller's own: only
// the caller can hold the answer. It says how that went.
func (d Dispatcher) askOwner(ctx context.Context, u unit.Unit, packet mail.Packet) string {
	var owner unit.Unit
	err := d.Hub.Read(ctx, func(tx *hub.Tx) (err error) {
		owner, err = d.Caller.ResolveOwner(tx, "")
		return err
	})
	var sent mail.Sent
	if err == nil {
		sent, err = mail.Client{Hub: d.Hub, Caller: d.Caller}.Send(ctx, []string{owner.ID.String()}, mail.Draft{
			Subject: "A request from " + u.Handle, Body: packet.Body, Request: mail.Request{Action: packet.Action, Target: packet.Target},
		})
	}
	if err != nil {
		return "the owner could not be asked: " + err.Error()
	}
	d.Announce(ctx, sent)
	return "the owner is asked in " + sent.ID.String()
}

// keepIfUsed removes a worktree in which nothing was done, and describes any other.
func keepIfUsed(ctx context.Context, u *unit.Unit) *git.Standing {
	if u.Worktree.IsZero() {
		return nil
	}
	standing, err := u.Worktree.Standing(ctx)
	if unsaved, unknown := u.Worktree.Unsaved(ctx); cmp.Or(err, unknown) == nil && len(unsaved) == 0 && standing.Head == u.Worktree.Base {
		if _, err := u.Worktree.Remove(ctx); err == nil {
			u.Worktree = git.Worktree{}
			return nil
		}
	}
	return &standing
}

// inPane spawns a worker and waits for its report.
func (d Dispatcher) inPane(ctx, waiting context.Context, r Request, brief string) (Result, error) {
	r.Spawn.Brief = brief
	request, err := d.Pane(r.Worker, r.Spawn)
	if err != nil {
		return Result{}, err
	}
	// One that is at a dialog has sent its notice, and one that is slow may yet report.
	spawned, err := d.Spawn(ctx, request)
	if spawned.ID == 0 {
		return Result{}, err
	}
	u, t, err := d.logStart(ctx, spawned.ID, r)
	if err != nil {
		return Result{ID: spawned.ID.String(), Handle: spawned.Handle, Thread: spawned.Thread}, err
	}
	return d.collect(waiting, u, t, r.Schema)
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
	case m.Notice == mail.Blocked:
		result.judge("", mail.Request{Ask: []string{m.Body}}, schema)
	case m.Notice != "":
		result.Verdict, result.Reason, result.Result = Failed, m.Subject, m.Body
	default:
		result.judge(m.Body, m.Request, schema)
		result.Worktree = m.Worktree
	}
	if m.ID != 0 {
		result.settle = func() error { return ack(ctx, client, m) }
	}
	return result, d.logEnd(ctx, u, t, result.Verdict)
}

// nextWord passes over the notice of a dialog that has since been answered.
func (d Dispatcher) nextWord(ctx context.Context, client mail.Client, u unit.Unit) (m mail.Message, err error) {
	for {
		err = client.Await(ctx, mail.Filter{Thread: u.Thread, From: u.ID.String()}, false, func(next mail.Message) error {
			m = next
			return nil
		})
		if err != nil || m.Notice != mail.Blocked {
			return m, err
		}
		if u, err = d.Find(ctx, u.ID.String(), "collect from"); err != nil || u.State() == unit.Blocked {
			return m, err
		}
		if err := ack(ctx, client, m); err != nil {
			return mail.Message{}, err
		}
		m = mail.Message{}
	}
}

func ack(ctx context.Context, client mail.Client, m mail.Message) error {
	if _, err := client.Ack(ctx, []mail.ID{m.ID}); !fault.Is(err, fault.Conflict) {
		return err
	}
	return nil
}
