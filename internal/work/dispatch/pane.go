package dispatch

import (
	"context"
	"errors"
	"time"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/verdict"
)

// runInPane spawns a worker and waits for its report.
func (d Dispatcher) runInPane(ctx, waitCtx context.Context, r Request, brief string) (Result, error) {
	r.Spawn.Brief = brief
	if r.Spawn.Worktree {
		r.Spawn.Brief += commitYourself
	}
	request, err := d.SpawnRequest(r.Worker, r.Spawn)
	if err != nil {
		return Result{}, err
	}
	// The record is stored with the brief, so no worker ever runs without one.
	var begun Resumable
	request.WithBrief = func(tx *hub.Tx, worker unit.Unit) (err error) {
		begun, err = d.begin(tx, worker, r)
		return err
	}

	// A running worker is waited for even if Spawn gave an error: one that is at a dialog has
	// sent its notice, and one that is slow may yet report.
	spawned, err := d.Spawn(ctx, d.Caller, request)
	if !spawned.IsRunning() && begun.Worker.ID == 0 {
		return Result{}, err
	}
	if !spawned.IsRunning() {
		return Result{}, errors.Join(err, d.end(ctx, begun, Failed))
	}
	result, err := d.collect(waitCtx, begun, r.Schema)
	result.Notes = spawned.Notes
	return result, err
}

// begin records a dispatch to a worker in a pane, in place of any earlier one.
func (d Dispatcher) begin(tx *hub.Tx, worker unit.Unit, r Request) (Resumable, error) {
	started, err := d.logStart(tx, worker, r)
	if err != nil {
		return Resumable{}, err
	}
	return Resumable{Worker: worker, record: started}, saveRecord(tx, worker.ID, started)
}

// end logs a verdict, even after ctx has ended. The record stays, as the worker may have more to say.
func (d Dispatcher) end(ctx context.Context, dispatch Resumable, v Verdict) error {
	return d.Hub.Write(context.WithoutCancel(ctx), func(tx *hub.Tx) error {
		worker, err := unit.Load(tx, dispatch.Worker.ID)
		if err != nil {
			return err
		}
		return logEnd(tx, worker, dispatch.record, v)
	})
}

// Resume goes on waiting for a worker. The dispatch keeps its deadline and its schema, unless
// limits has new ones.
func (d Dispatcher) Resume(ctx context.Context, dispatch Resumable, limits Limits, show Show) error {
	if dispatch.record.JournalID != 0 {
		return d.resumeBackground(ctx, unit.ID(dispatch.record.JournalID), limits, show)
	}
	if limits.Schema.Source == "" && dispatch.record.Schema != "" {
		schema, err := verdict.Parse(dispatch.record.Schema)
		if err != nil {
			return err
		}
		limits.Schema = schema
	}
	if limits.Timeout > 0 {
		err := d.Hub.Write(ctx, func(tx *hub.Tx) (err error) {
			dispatch, err = d.begin(tx, dispatch.Worker, Request{Via: Channel, Limits: limits, name: dispatch.record.BriefName})
			return err
		})
		if err != nil {
			return err
		}
	}

	d.Wake.Observe(ctx, []unit.Unit{dispatch.Worker})
	waitCtx, cancel := d.withWaitLimit(ctx, limits.Wait)
	defer cancel()
	result, err := d.collect(waitCtx, dispatch, limits.Schema)
	if err != nil {
		return err
	}
	result.Strategy = Channel
	result.BriefName = dispatch.record.BriefName
	return d.deliver(ctx, []Result{result}, show)
}

// collect waits for a worker's next message on its thread, and gives the verdict on it.
func (d Dispatcher) collect(waitCtx context.Context, dispatch Resumable, schema verdict.Schema) (Result, error) {
	worker := dispatch.Worker
	result := Result{ID: worker.ID.String(), Handle: worker.Handle, Thread: worker.Thread}
	timeLeft, err := d.timeLeft(context.WithoutCancel(waitCtx), dispatch.record)
	if err != nil {
		return result, err
	}
	deadlineCtx, cancel := context.WithTimeout(waitCtx, timeLeft)
	defer cancel()

	seen, err := d.awaitWorker(deadlineCtx, worker.ID)
	switch {
	case err != nil && waitCtx.Err() != nil:
		result.setWaiting(stillAtWork, worker.Thread)
		return result, d.addUsage(context.WithoutCancel(waitCtx), worker, &result)
	case err != nil && deadlineCtx.Err() != nil:
		result.Verdict = TimedOut
		result.Reason = "it did not report in time, and has been left running"
		result.Next = resumeCommand(worker.Thread) + " --timeout 30m"
	case err != nil:
		return result, err
	case seen.unread.ID != 0:
		result.setFromMessage(seen.unread, schema)
		result.source = seen.unreadDelivery()
	case seen.standing.ID != 0:
		result.setFromMessage(seen.standing, schema)
	default:
		result.fail("it has exited")
	}
	if result.Worktree != nil {
		result.Worktree.listCommits(context.WithoutCancel(waitCtx), worker.Worktree)
	}
	result.suggestNext(worker)
	if err := d.addUsage(context.WithoutCancel(waitCtx), worker, &result); err != nil {
		return result, err
	}
	return result, d.end(waitCtx, dispatch, result.Verdict)
}

// timeLeft is measured by the hub's clock, which also set the deadline.
func (d Dispatcher) timeLeft(ctx context.Context, r record) (time.Duration, error) {
	var left time.Duration
	err := d.Hub.Read(ctx, func(tx *hub.Tx) error {
		left = hub.Time(r.Deadline).Sub(tx.Now)
		return nil
	})
	return left, err
}
