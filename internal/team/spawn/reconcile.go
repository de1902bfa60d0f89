package spawn

import (
	"cmp"
	"context"
	"errors"

	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/logfile"
	"github.com/parley/parley/internal/sys/mux"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/lifecycle"
	"github.com/parley/parley/internal/team/unit"
)

// NeedsReconciling reports whether the hub is behind the facts about u: the process of its
// operation, or its own, is gone.
func NeedsReconciling(u unit.Unit) bool {
	if u.Operator != "" { // While that runs, the unit is its business.
		return u.Operator.Liveness() == proc.Gone
	}
	endIsUnrecorded := u.Recorded() != unit.Exited || u.Pending == unit.Reaping
	return endIsUnrecorded && u.Liveness() == proc.Gone
}

// Reconcile records the end of a unit whose process is gone, and finishes or undoes an
// operation whose process was killed. It does nothing to any other unit, and two processes
// may run it at once. It does nothing inside a sandbox, which may hide the unit's pane.
func (s *Service) Reconcile(ctx context.Context, u unit.Unit) error {
	switch {
	case !NeedsReconciling(u), s.Sandboxed():
		return nil
	case u.Operator == "":
		return s.recordExit(ctx, u)
	case u.Pending == unit.Closing:
		return s.recoverClose(ctx, u)
	}
	return s.recoverLaunch(ctx, u)
}

func (s *Service) reconcileHolder(ctx context.Context, handle string) error {
	if err := unit.CheckHandle(handle); err != nil {
		return err
	}
	holder, err := hub.ReadValue(ctx, s.Hub, func(tx *hub.Tx) (unit.Unit, error) { return unit.Holder(tx, handle) })
	if err != nil {
		return err
	}
	return s.Reconcile(ctx, holder)
}

// updateIfUnchanged is update, unless another process has dealt with the unit since seen was read.
func (s *Service) updateIfUnchanged(ctx context.Context, seen unit.Unit, what string, change func(*hub.Tx, *unit.Unit) error) error {
	var changed unit.Unit
	err := s.updateInOperation(ctx, seen, func(tx *hub.Tx, u *unit.Unit) error {
		if u.MainProcess() != seen.MainProcess() || !NeedsReconciling(*u) {
			return nil
		}
		err := change(tx, u)
		changed = *u
		return err
	})
	if err == nil && changed.ID != 0 {
		s.Log.Info(what, logfile.Unit(changed.ID, changed.Handle),
			"state", changed.Recorded(), "exit", changed.Exit().Reason, "status", changed.Exit().Status)
	}
	return err
}

func (s *Service) recordExit(ctx context.Context, u unit.Unit) error {
	status, err := exitStatus(ctx, u)
	if err != nil {
		return err
	}
	err = s.updateIfUnchanged(ctx, u, "process ended", func(tx *hub.Tx, u *unit.Unit) error {
		return lifecycle.Apply(tx, u, unit.Input{Trigger: unit.ProcessEnded, ExitStatus: status})
	})
	if err == nil && status == 0 { // After a failure the pane stays, with the program's last words.
		closeIfDead(ctx, u.Pane)
	}
	return err
}

// recoverClose undoes a close that had not yet ended the unit. If it had, the operation
// stays pending, so that status lists the unit until close is run again.
func (s *Service) recoverClose(ctx context.Context, u unit.Unit) error {
	return s.updateIfUnchanged(ctx, u, "a close was interrupted", func(tx *hub.Tx, u *unit.Unit) error {
		if u.State() != unit.Exited && u.MainProcess() != "" {
			u.Finish()
			return unit.Save(tx, u)
		}
		u.Operator = ""
		return lifecycle.Apply(tx, u, unit.Input{Trigger: unit.Closed})
	})
}

// recoverLaunch keeps a program that an interrupted spawn or resume had started. If there
// is none, it undoes the operation.
func (s *Service) recoverLaunch(ctx context.Context, seen unit.Unit) error {
	// The operator may have got further, or finished, between seen being read and its end.
	u, err := s.load(ctx, seen.ID)
	if err != nil || u.Operator != seen.Operator {
		return err
	}
	// Until a resume has planned its pane, the unit still has its old one, which may by now
	// be a person's shell.
	if !u.Pane.IsPlanned() && u.Process == "" {
		return s.undoLaunch(ctx, u)
	}

	pane, err := findPane(ctx, u.Pane)
	if err != nil {
		return err
	}
	view, err := pane.Look(ctx)
	switch {
	case err == nil && view.Dead:
		return s.recordNothingRuns(ctx, u, pane, view.ExitStatus)
	case err == nil:
		return s.adopt(ctx, u, pane, proc.Of(view.PID))
	case !errors.Is(err, mux.ErrGone):
		return err
	case mayRunUnseen(u):
		return s.updateIfUnchanged(ctx, u, "a start was interrupted, and its pane cannot be seen", func(tx *hub.Tx, u *unit.Unit) error {
			u.Finish()
			return lifecycle.Apply(tx, u, unit.Input{Trigger: unit.LostTrack})
		})
	case u.Process == "":
		return s.undoLaunch(ctx, u)
	}
	return s.recordNothingRuns(ctx, u, u.Pane, unit.NoStatus)
}

// mayRunUnseen reports whether a program may be running although its pane is not found, as when
// it was started in another container.
func mayRunUnseen(u unit.Unit) bool {
	if u.Process != "" {
		return u.Liveness() != proc.Gone
	}
	return !u.Operator.Visible() && !u.Operator.PredatesBoot()
}

// undoLaunch is for an operation that has started no program.
func (s *Service) undoLaunch(ctx context.Context, u unit.Unit) error {
	if u.Pending == unit.Spawning && holdsNoWork(ctx, u.Worktree) {
		s.Log.Info("undoing an interrupted spawn", logfile.Unit(u.ID, u.Handle))
		_, err := s.discard(ctx, u)
		return err
	}
	return s.recordNothingRuns(ctx, u, u.Pane, unit.NoStatus)
}

func (s *Service) recordNothingRuns(ctx context.Context, u unit.Unit, pane mux.Pane, status int) error {
	return s.updateIfUnchanged(ctx, u, "a start was interrupted, and nothing runs", func(tx *hub.Tx, u *unit.Unit) error {
		u.Pane = pane
		u.Process = cmp.Or(u.Process, u.Operator) // It says which machine the unit belongs to.
		u.Finish()
		return lifecycle.Apply(tx, u, unit.Input{Trigger: unit.ProcessEnded, ExitStatus: status})
	})
}

func holdsNoWork(ctx context.Context, worktree git.Worktree) bool {
	if worktree.IsZero() {
		return true
	}
	work, err := worktree.Unsaved(ctx)
	isBeingUndoneByAnother := !worktree.Exists()
	return err == nil && len(work) == 0 || isBeingUndoneByAnother
}

// adopt finishes a launch whose program is running. That may not have had its first prompt,
// so it is woken for its brief.
func (s *Service) adopt(ctx context.Context, u unit.Unit, pane mux.Pane, process proc.ID) error {
	h, _ := harness.Find(s.Config, u.Harness) // One that is no longer configured has no hooks.
	return s.updateIfUnchanged(ctx, u, "a start was interrupted, and its program runs on", func(tx *hub.Tx, u *unit.Unit) error {
		u.Finish()
		u.Pane = pane
		if u.Hooked && u.Recorded() != unit.Starting {
			return unit.Save(tx, u)
		}
		u.Process = cmp.Or(u.Process, process)
		u.WakeAt = tx.Now
		if h.Hooks.Events != nil { // They will say when it has started.
			return unit.Save(tx, u)
		}
		return lifecycle.Apply(tx, u, unit.Input{Trigger: unit.LostTrack})
	})
}
