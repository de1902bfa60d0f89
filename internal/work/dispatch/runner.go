package dispatch

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"sync"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/spawn"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/verdict"
)

// overhead is the time that a brief has beyond its worker's, for --setup, the commit and an outage of the hub.
const overhead = 30 * time.Minute

// Order is a headless request, as it is passed to a runner.
type Order struct {
	Choice   Choice
	Briefs   []string
	Write    bool
	Parallel int
	Handle   string
	Owner    string
	Dir      string
	Worktree bool
	Base     string
	Setup    string
	Schema   string
	Timeout  time.Duration
	// Waiter is the command that gives the order.
	Waiter proc.ID
}

func newOrder(r Request) Order {
	return Order{
		Choice: r.Choice, Briefs: r.Briefs, Write: r.Write, Parallel: r.Parallel,
		Handle: r.Spawn.Handle, Owner: r.Spawn.Owner,
		Dir: r.Spawn.Dir, Worktree: r.Spawn.Worktree, Base: r.Spawn.Base, Setup: r.Spawn.Setup,
		Schema: r.Schema.Source, Timeout: r.Timeout, Waiter: proc.Self(),
	}
}

func (o Order) request(w Worker) (r Request, err error) {
	r = Request{
		Choice: o.Choice, Worker: w, Briefs: o.Briefs, Via: Headless, Write: o.Write, Parallel: o.Parallel,
		Spawn:  spawn.Request{Handle: o.Handle, Owner: o.Owner, Site: spawn.Site{Dir: o.Dir, Worktree: o.Worktree, Base: o.Base, Setup: o.Setup}},
		Limits: Limits{Timeout: o.Timeout}, isStored: true,
	}
	if o.Schema != "" {
		r.Schema, err = verdict.Parse(o.Schema)
	}
	return r, err
}

// runner carries out a headless request in a process of its own, and keeps its journal.
type runner struct {
	Dispatcher
	request Request
	replyTo io.Writer
	// stops has what ends each brief, and begun is closed once there is a journal.
	stops []context.CancelCauseFunc
	begun chan struct{}

	// mu guards the rest. It is only ever taken inside a write to the hub, or with none open.
	mu sync.Mutex
	id unit.ID
	// draft is the journal until there is a worker to store it under.
	draft journal
	// firstErr is the first reason why a worker could not be started.
	firstErr error
}

// RunOrder is the whole life of a runner. It sends its journal's id to the command that started it,
// and puts all else in the hub. After an error the caller has to call ReplyFailure.
func (d Dispatcher) RunOrder(ctx context.Context, o Order, w Worker, replyTo io.Writer) error {
	run := &runner{Dispatcher: d, replyTo: replyTo, begun: make(chan struct{})}
	err := run.run(ctx, o, w)
	if run.id == 0 && run.firstErr != nil {
		return run.firstErr
	}
	if err != nil {
		d.Log.Error("a dispatch failed in the background", "dispatch", run.id, "error", err)
	}
	return err
}

func (run *runner) run(ctx context.Context, o Order, w Worker) error {
	r, err := o.request(w)
	if err != nil {
		return err
	}
	run.request, err = run.plan(r)
	if err != nil {
		return err
	}
	limit := run.request.totalTime()
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fault.New(fault.TimedOut, "the dispatch did not finish within %v", limit))
	defer cancel()

	run.draft = journal{Runner: proc.Self(), Waiter: o.Waiter}
	contexts := make([]context.Context, len(r.Briefs))
	run.stops = make([]context.CancelCauseFunc, len(r.Briefs))
	for i := range r.Briefs {
		contexts[i], run.stops[i] = context.WithCancelCause(ctx)
		run.draft.Entries = append(run.draft.Entries, entry{Brief: r.nameBrief(i)})
	}
	go run.obeyStops(ctx)
	return run.eachBrief(ctx, run.request, func(r Request, index int) error {
		r.Spawn.WithEnrolment = func(tx *hub.Tx, worker unit.Unit) error { return run.enrol(tx, index, worker) }
		result, err := run.resultOf(contexts[index], contexts[index], r, index)
		return hub.OutlastOutage(ctx, func() error { return run.finish(context.WithoutCancel(ctx), index, result, err) })
	})
}

// totalTime is the longest that all the briefs may take, in their turns.
func (r Request) totalTime() time.Duration {
	turns := (len(r.Briefs) + r.Parallel - 1) / r.Parallel
	const longest = math.MaxInt64 / 4 // Adding it to a time must not overflow.
	return time.Duration(turns) * (min(r.Timeout, longest/time.Duration(turns)) + overhead)
}

// enrol notes a brief's worker. The first begins the journal, whose id is sent before the transaction
// commits: the waiting command begins with a write, and so comes after it.
func (run *runner) enrol(tx *hub.Tx, index int, worker unit.Unit) error {
	run.mu.Lock()
	defer run.mu.Unlock()
	stored := newRecord(tx.Now, Limits{Timeout: run.request.Timeout})
	id := cmp.Or(run.id, worker.ID)
	stored.JournalID = int64(id)
	if id == worker.ID {
		run.draft.Parent = int64(worker.Parent)
		run.draft.Deadline = int64(tx.Now.Add(run.request.totalTime()))
		stored.Journal = &run.draft
	}
	if err := saveRecord(tx, worker.ID, stored); err != nil {
		return err
	}
	err := updateJournal(tx, id, func(j *journal) {
		j.Entries[index].Worker = worker.ID.String()
		j.Entries[index].Handle = worker.Handle
	})
	if err != nil || run.id != 0 {
		return err
	}
	if err := (runnerReply{Journal: int64(id)}).send(run.replyTo); err != nil {
		return err
	}
	run.id = id
	close(run.begun)
	return nil
}

// obeyStops ends each brief that the journal says to stop, and all of them if it cannot be read.
func (run *runner) obeyStops(ctx context.Context) {
	select {
	case <-run.begun:
	case <-ctx.Done():
		return
	}
	// A write waits for the transaction that began the journal.
	err := changeJournal(ctx, run.Hub, run.id, func(*journal) {})
	if err == nil {
		err = awaitJournal(ctx, run.Hub, run.id, func(j journal, _ hub.Time) bool {
			for i, e := range j.Entries {
				if e.Stop != "" {
					run.stops[i](errors.New("was stopped: " + e.Stop))
				}
			}
			return false
		})
	}
	for _, stop := range run.stops {
		stop(err)
	}
}

// finish stores a brief's result. After the last it tells the parent, unless a command is waiting.
func (run *runner) finish(ctx context.Context, index int, result Result, briefErr error) error {
	var notice mail.Sent
	err := run.Hub.Write(ctx, func(tx *hub.Tx) error {
		run.mu.Lock()
		defer run.mu.Unlock()
		if run.id == 0 {
			if run.firstErr == nil {
				run.firstErr = briefErr
			}
			run.draft.Entries[index].setResult(result)
			return nil
		}
		stored, err := loadJournal(tx, run.id)
		if err != nil {
			return err
		}
		j := stored.Journal
		j.Entries[index].setResult(result)
		j.Stored = int64(tx.Now)
		if run.request.hasNothingToShow(result, briefErr) {
			j.Failure = newFailure(briefErr)
		}
		if j.hasAllResults() && j.Notice == 0 && j.Waiter.Liveness() != proc.Running {
			notice, err = tellParent(tx, run.id)
			if err != nil {
				return err
			}
			j.Notice = int64(notice.ID)
		}
		return saveRecord(tx, run.id, stored)
	})
	if err == nil && notice.ID != 0 {
		run.Wake.Announce(ctx, notice)
	}
	return err
}

// tellParent mails a parent that is an agent, which may have ended its turn. It gives the zero Sent for any other.
func tellParent(tx *hub.Tx, id unit.ID) (mail.Sent, error) {
	worker, err := unit.Load(tx, id)
	if err != nil {
		return mail.Sent{}, err
	}
	parent, err := unit.Load(tx, worker.Parent)
	if err != nil || parent.Kind != unit.Session || !parent.Live() {
		return mail.Sent{}, err
	}
	return mail.Store(tx, mail.Sender{From: worker}, []unit.Unit{parent}, mail.Draft{
		Subject: "The dispatch to " + worker.Handle + " has ended",
		Body:    "Collect its result with: " + resumeCommand(id.String()),
		Request: mail.Request{Notice: mail.DispatchEnded},
	})
}
