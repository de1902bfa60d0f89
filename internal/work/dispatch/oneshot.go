package dispatch

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/headless"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/lifecycle"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/spawn"
	"github.com/parley/parley/internal/team/unit"
)

const oneShotRules = `

You work alone in %s, and nobody can answer you while you do.%s Start no other agent. Your final message is your result.
If you cannot finish without an answer, make it exactly: ` + mail.ExamplePacket

// oneShot is one run of a brief in a headless harness.
//
// The unit's process is this one, whose end also ends the harness. If this process is killed
// before begin, spawn.Reconcile removes the unit and its worktree. If it is killed later, the
// unit has crashed, and status lists it, with its worktree, until it is closed.
type oneShot struct {
	Dispatcher
	request Request
	harness harness.Harness
	worker  unit.Unit
	// directions are what the prompt adds about the worker's directory.
	directions string
	record     record
	// notes say how the worker was run.
	notes []string
	// mayBeSilent is set if the worker is judged by its files, and so needs no final message.
	mayBeSilent bool
}

// prepareOneShot enrols the worker, and makes its worktree.
func (d Dispatcher) prepareOneShot(ctx context.Context, r Request) (*oneShot, error) {
	h, err := harness.Find(d.Config, r.Worker.Harness)
	if err != nil {
		return nil, err
	}
	prepared, err := d.Prepare(ctx, d.Caller, spawn.Child{Kind: unit.OneShot, Harness: h, Request: r.Spawn})
	if err != nil {
		return nil, err
	}
	run := &oneShot{Dispatcher: d, request: r, harness: h, worker: prepared.Child, directions: prepared.Directions, notes: prepared.Notes}
	if run.writesFromSandbox() && !run.worker.Worktree.SandboxCanCommit() {
		run.notes = append(run.notes, spawn.NoCommitNote)
		run.directions += " Your sandbox cannot commit here, so leave your changes uncommitted."
	}
	return run, nil
}

// runOneShot runs a brief in a headless harness.
func (d Dispatcher) runOneShot(ctx context.Context, r Request, brief string) (Result, error) {
	run, err := d.prepareOneShot(ctx, r)
	if err != nil {
		return Result{}, err
	}
	result := Result{ID: run.worker.ID.String(), Handle: run.worker.Handle}
	untouched, err := run.worker.Worktree.Fingerprint(ctx)
	if err != nil {
		return result, d.Abandon(ctx, run.worker, err)
	}
	logStart := func(tx *hub.Tx, worker unit.Unit) (err error) {
		run.record, err = run.logStart(tx, worker, r)
		return err
	}
	if err := run.begin(ctx, logStart); err != nil {
		return result, d.Abandon(ctx, run.worker, err)
	}

	if r.isStored {
		run.Wake.Supervise()
	}

	commitsForWorker := r.Write && !run.worker.Worktree.IsZero()
	if commitsForWorker {
		run.directions += commitForYou
	}
	answer, callErr := run.call(ctx, brief)
	result.Notes = append(result.Notes, run.notes...)
	interruptible := ctx
	ctx = context.WithoutCancel(ctx) // What follows records the call and clears up after it.
	result.Usage = answer.Usage
	switch {
	case fault.Is(callErr, fault.TimedOut):
		result.Verdict = TimedOut
		result.Reason = callErr.Error()
	case callErr != nil:
		result.fail(callErr.Error())
	default:
		run.readAnswer(ctx, answer.Text, &result)
	}
	result.Notes = append(result.Notes, spawn.RestoreFilters(ctx, run.worker.Worktree)...)
	isFinished := callErr == nil && len(result.NeedsInput) == 0
	if callErr == nil || errors.Is(callErr, headless.ErrUnfinished) { // OpenCode ends its turn at a refusal.
		result.addDenied(answer.Denied)
	}
	run.removeUnusedWorktree(ctx, untouched, &result)
	if commitsForWorker && isFinished && !run.worker.Worktree.IsZero() {
		run.commitLeftovers(ctx, &result)
	}
	run.describeWork(ctx, &result)
	end := func() error { return run.end(ctx, exitStatus(callErr), result.Verdict) }
	if r.isStored {
		return result, hub.OutlastOutage(interruptible, end)
	}
	return result, end()
}

// writesFromSandbox reports whether the worker writes a worktree from inside a sandbox.
func (run *oneShot) writesFromSandbox() bool {
	return run.request.Write && run.harness.TUI.Sandboxed && !run.worker.Worktree.IsZero()
}

// begin finishes the unit's spawn, and makes this process its own. also runs in the same transaction.
func (run *oneShot) begin(ctx context.Context, also func(*hub.Tx, unit.Unit) error) error {
	write := run.Hub.Write
	leavesNothing := !run.request.Write && run.worker.Worktree.IsZero() && !run.request.isStored
	if leavesNothing { // A power cut would lose no work.
		write = run.Hub.WriteNoSync
	}
	return write(ctx, func(tx *hub.Tx) error {
		worker, err := unit.Load(tx, run.worker.ID)
		if err != nil {
			return err
		}
		if err := worker.RequireOperator(); err != nil {
			return err
		}
		worker.Process = proc.Self()
		worker.OwesReport = run.request.isStored // If this process is killed, the parent is told.
		worker.Finish()
		if err := lifecycle.Apply(tx, &worker, unit.Input{Trigger: unit.RunBegan}); err != nil {
			return err
		}
		return also(tx, worker)
	})
}

func (run *oneShot) call(ctx context.Context, brief string) (harness.Answer, error) {
	if !run.request.Write {
		return run.callReader(ctx, brief)
	}
	w := run.request.Worker
	job := harness.Job{Tuning: w.Tuning, Dir: run.worker.Dir, Write: true}
	if w.hasEnforceableToolList(run.harness) {
		job.Tools = w.Role.Tools
		job.Denied = w.Role.Denied
	}
	if run.writesFromSandbox() {
		writable, err := run.worker.Worktree.Writable(ctx)
		if err != nil {
			return harness.Answer{}, err
		}
		job.Writable = writable
	}
	env := run.harness.WithAccount(unit.CleanEnv(), run.harness.CurrentAccount())
	return headless.Run(ctx, headless.Call{
		Harness:     run.harness,
		Job:         job,
		Limit:       run.request.Timeout,
		Prompt:      w.briefWithRole(brief) + fmt.Sprintf(oneShotRules, run.worker.Dir, run.directions),
		Env:         slices.Concat(env, run.worker.Identity(), run.request.Spawn.TaskVariable(), []string{run.Hub.Variable()}),
		MayBeSilent: run.mayBeSilent,
		OnUsage:     run.recordUsage(ctx),
	})
}

// readAnswer gives the verdict on the worker's final message, and passes on any request for approval.
func (run *oneShot) readAnswer(ctx context.Context, answer string, result *Result) {
	packet := mail.Returned(ctx, run.Hub, run.worker, answer)
	result.setFromReport(packet.Body, packet.Request, run.request.Schema)
	if packet.Action == "" {
		return
	}
	approval := &result.NeedsInput[len(result.NeedsInput)-1]
	asked, err := run.askOwner(ctx, run.worker, packet)
	if err != nil {
		*approval += fmt.Sprintf(" (the owner could not be asked: %v)", err)
		return
	}
	*approval += fmt.Sprintf(" (the owner is asked in %s)", asked)
}

// removeUnusedWorktree removes a worktree whose fingerprint is still untouched.
func (run *oneShot) removeUnusedWorktree(ctx context.Context, untouched string, result *Result) {
	worktree := run.worker.Worktree
	if worktree.IsZero() || !worktree.HasFingerprint(ctx, untouched) {
		return
	}
	removed, err := worktree.Remove(ctx)
	if removed.Trash != "" {
		result.Notes = append(result.Notes, removed.Note())
	}
	if err == nil {
		run.worker.Worktree = git.Worktree{}
	}
}

// end records how the worker ended. Its handle names it until the caller has its result.
func (run *oneShot) end(ctx context.Context, status int, v Verdict) error {
	return run.Hub.Write(ctx, func(tx *hub.Tx) error {
		if err := logEnd(tx, run.worker, run.record, v); err != nil {
			return err
		}
		worker, err := run.recordEnd(tx, status)
		if err != nil || run.request.isStored {
			return err
		}
		return forget(tx, worker)
	})
}

// forget drops a one-shot unit that has ended from every list, unless it has left a worktree to close.
func forget(tx *hub.Tx, worker unit.Unit) error {
	if !worker.Worktree.IsZero() {
		return nil
	}
	return lifecycle.Apply(tx, &worker, unit.Input{Trigger: unit.Pruned})
}

func (run *oneShot) recordEnd(tx *hub.Tx, status int) (unit.Unit, error) {
	worker, err := unit.Load(tx, run.worker.ID)
	if err != nil {
		return unit.Unit{}, err
	}
	worker.Worktree = run.worker.Worktree
	worker.OwesReport = false
	err = lifecycle.Apply(tx, &worker, unit.Input{Trigger: unit.ProcessEnded, ExitStatus: status})
	return worker, err
}

// exitStatus is the harness's exit status after a call. A call that parley cut short, or that
// failed in another way, has none.
func exitStatus(callErr error) int {
	if callErr == nil {
		return 0
	}
	if exit, ok := errors.AsType[*exec.ExitError](callErr); ok {
		return proc.ShellStatus(exit.ProcessState)
	}
	return unit.NoStatus
}
