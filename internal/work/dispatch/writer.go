package dispatch

import (
	"context"
	"math"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/spawn"
	"github.com/parley/parley/internal/team/unit"
)

// CheckWriter refuses a worker that cannot change files under a strategy here. It gives the
// worker with its defaults filled in.
func (d Dispatcher) CheckWriter(w Worker, via Strategy) (Worker, error) {
	w = w.withDefaults("")
	if w.Role.ReadOnly {
		return Worker{}, fault.New(fault.Refused, "the role %s is read-only, and the work needs writing", w.Role.Name)
	}
	if err := w.Tuning.Check(); err != nil {
		return Worker{}, err
	}
	if via == Channel {
		if _, err := d.InteractiveHarness(w.Harness); err != nil {
			return Worker{}, err
		}
	}
	return w, d.checkStrategy(Request{Worker: w, Via: via, Write: true})
}

// Writer is a headless worker whose worktree outlasts its call, and is judged by the caller. The
// call has no time limit but its context's.
type Writer struct {
	run     *oneShot
	callErr error
}

// BeginWriter enrols a worker that CheckWriter has passed. The caller ends it with End.
func (d Dispatcher) BeginWriter(ctx context.Context, w Worker, r spawn.Request) (*Writer, error) {
	request := Request{Worker: w, Via: Headless, Write: true, Spawn: r, Limits: Limits{Timeout: math.MaxInt64}}
	run, err := d.prepareOneShot(ctx, request)
	if err != nil {
		return nil, err
	}
	run.mayBeSilent = true
	if err := run.begin(ctx, r.WithBrief); err != nil {
		return nil, d.Abandon(ctx, run.worker, err)
	}
	return &Writer{run: run}, nil
}

// Unit is the worker's.
func (w *Writer) Unit() unit.Unit { return w.run.worker }

// Harness is the one that it runs in.
func (w *Writer) Harness() harness.Harness { return w.run.harness }

// Call runs the brief, and gives the worker's report.
func (w *Writer) Call(ctx context.Context, brief string) (mail.Packet, error) {
	var answer harness.Answer
	answer, w.callErr = w.run.call(ctx, brief)
	ctx = context.WithoutCancel(ctx)
	spawn.RestoreFilters(ctx, w.run.worker.Worktree)
	if w.callErr != nil {
		return mail.Packet{}, w.callErr
	}
	return mail.Returned(ctx, w.run.Hub, w.run.worker, answer.Text), nil
}

// End records that the worker has ended.
func (w *Writer) End(tx *hub.Tx) error {
	_, err := w.run.recordEnd(tx, exitStatus(w.callErr))
	return err
}
