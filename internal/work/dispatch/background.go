package dispatch

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/unit"
)

// stopTimeout is how long a runner has to stop a worker and clear up after it.
const stopTimeout = 30 * time.Second

// runsInBackground reports whether a request's workers may have to outlast this call. Nothing
// outlasts a command in a sandbox, and nothing outside it may run work on the hub's word alone.
func (d Dispatcher) runsInBackground(r Request) bool {
	hasWaitLimit := r.Wait > 0 || d.Caller.InAgent()
	return r.Via == Headless && hasWaitLimit && !d.Caller.Sandboxed()
}

// runInBackground has a runner carry out the request, and waits for as long as this call may.
func (d Dispatcher) runInBackground(ctx context.Context, r Request, show Show) error {
	waitCtx, cancel := d.withWaitLimit(ctx, r.Wait)
	defer cancel()
	id, err := d.startRunner(ctx, r)
	if err != nil {
		return err
	}
	return d.collectBackground(ctx, waitCtx, id, stopOnInterrupt, show)
}

// startRunner gives the id of the runner's journal. The runner stays a child of this process until
// then, so it is identified as the same caller, and has no more rights.
func (d Dispatcher) startRunner(ctx context.Context, r Request) (unit.ID, error) {
	order, err := json.Marshal(newOrder(r))
	if err != nil {
		return 0, err
	}
	runner, err := proc.StartOutliving(bytes.NewReader(order), []string{d.Hub.Variable()}, "dispatch", "--background")
	if err != nil {
		return 0, fmt.Errorf("cannot start the dispatch in the background: %w", err)
	}
	defer runner.Output.Close()
	keepRunning := context.AfterFunc(ctx, runner.Terminate)
	defer keepRunning()

	var began runnerReply
	if err := json.NewDecoder(runner.Output).Decode(&began); err != nil {
		return 0, fmt.Errorf("the dispatch's background process ended before it started a worker (%w)", err)
	}
	if began.Failure != nil {
		return 0, began.Failure.asError()
	}
	return unit.ID(began.Journal), nil
}

// runnerReply is the one thing that a runner prints: its journal's id, or why it has started no worker.
type runnerReply struct {
	Journal int64
	Failure *failure
}

func (r runnerReply) send(to io.Writer) error { return json.NewEncoder(to).Encode(r) }

// ReplyFailure tells the command that started a runner why that has failed, if it still listens.
func ReplyFailure(to io.Writer, err error) { _ = runnerReply{Failure: newFailure(err)}.send(to) }

// onInterrupt is what a signal to a waiting command does to the workers.
type onInterrupt int

const (
	leaveOnInterrupt onInterrupt = iota
	stopOnCtrlC
	stopOnInterrupt
)

func (o onInterrupt) stopsWorkers(ctx context.Context) bool {
	return o == stopOnInterrupt && ctx.Err() != nil || o == stopOnCtrlC && proc.IsInterrupted(ctx)
}

// resumeBackground goes on waiting for a runner. Only a person's Ctrl-C stops its workers: any other
// signal may come from a time limit on this command, or from a terminal that is closed.
func (d Dispatcher) resumeBackground(ctx context.Context, id unit.ID, limits Limits, show Show) error {
	if limits.Timeout > 0 || limits.Schema.Source != "" {
		return fault.New(fault.Usage, "a headless worker keeps the --timeout and the schema that it began with").
			WithHint("run: %s", resumeCommand(id.String()))
	}
	interrupt := leaveOnInterrupt
	if d.Caller.IsPerson() {
		interrupt = stopOnCtrlC
	}
	waitCtx, cancel := d.withWaitLimit(ctx, limits.Wait)
	defer cancel()
	return d.collectBackground(ctx, waitCtx, id, interrupt, show)
}

// collectBackground shows a background dispatch's results once it has ended, or else when waitCtx does.
func (d Dispatcher) collectBackground(ctx, waitCtx context.Context, id unit.ID, interrupt onInterrupt, show Show) error {
	lasting := context.WithoutCancel(ctx)
	if err := changeJournal(lasting, d.Hub, id, func(j *journal) { j.Waiter = proc.Self() }); err != nil {
		return withResumeHint(err, id)
	}
	if err := awaitJournal(waitCtx, d.Hub, id, journal.isOver); err != nil && waitCtx.Err() == nil {
		return withResumeHint(err, id)
	}
	if interrupt.stopsWorkers(ctx) {
		if err := stopBriefs(lasting, d.Hub, id, context.Cause(ctx).Error(), func(entry) bool { return true }); err != nil {
			return err
		}
	}

	var j journal
	var isLost bool
	// The runner mails the parent if it ends after this, and not if it ended before.
	err := d.Hub.WriteNoSync(lasting, func(tx *hub.Tx) error {
		return updateJournal(tx, id, func(current *journal) {
			current.Waiter = ""
			j = *current
			isLost = j.isLost(tx.Now)
		})
	})
	if err != nil {
		return withResumeHint(err, id)
	}
	if j.Failure != nil {
		return j.Failure.asError()
	}
	return d.deliver(ctx, j.results(id, isLost), func(batch Batch) error {
		if err := show(batch); err != nil || !j.hasAllResults() {
			return err
		}
		return d.Hub.WriteNoSync(lasting, j.forgetWorkers)
	})
}

// withResumeHint keeps a caller that has lost the hub from dispatching the same work again.
func withResumeHint(err error, id unit.ID) error {
	if !fault.Is(err, fault.Unconfirmed) {
		return err
	}
	return fault.New(fault.Unconfirmed, "%w", err).WithHint("the work goes on; once the hub is back, run: %s", resumeCommand(id.String()))
}

// Stop ends a worker that runs in the background, and waits until its runner has cleared up after
// it. It does nothing to any other unit.
func (d Dispatcher) Stop(ctx context.Context, worker unit.Unit) error {
	var stored record
	err := d.Hub.Read(ctx, func(tx *hub.Tx) (err error) {
		stored, _, err = loadRecord(tx, worker.ID)
		return err
	})
	if err != nil || stored.JournalID == 0 {
		return err
	}
	isWorkers := func(e entry) bool { return e.Worker == worker.ID.String() }
	err = stopBriefs(ctx, d.Hub, unit.ID(stored.JournalID), "it was closed by "+d.Caller.Name(), isWorkers)
	if fault.Is(err, fault.TimedOut) { // Close then says what still runs, and how to release it.
		return nil
	}
	return err
}

// stopBriefs asks a runner to stop some of its briefs, and waits until it has.
func stopBriefs(ctx context.Context, h *hub.Hub, id unit.ID, reason string, isChosen func(entry) bool) error {
	err := changeJournal(ctx, h, id, func(j *journal) {
		for i, e := range j.Entries {
			if isChosen(e) {
				j.Entries[i].Stop = reason
			}
		}
	})
	if err != nil {
		return err
	}
	late := fault.New(fault.TimedOut, "the workers were told to stop, and were not seen to").WithHint("see them with: parley status")
	ctx, cancel := context.WithTimeoutCause(ctx, stopTimeout, late)
	defer cancel()
	return awaitJournal(ctx, h, id, func(j journal, now hub.Time) bool {
		isStopping := func(e entry) bool { return isChosen(e) && e.Result == nil }
		return j.isLost(now) || !slices.ContainsFunc(j.Entries, isStopping)
	})
}
