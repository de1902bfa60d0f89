package spawn

import (
	"context"
	"errors"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/logfile"
	"github.com/parley/parley/internal/sys/mux"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/lifecycle"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
)

// undoSpawn clears up after a launch that failed. The worktree stays if the harness did
// anything in it.
func (s *Service) undoSpawn(ctx context.Context, child unit.Unit, untouched string, cause error) error {
	if child.Worktree.HasFingerprint(ctx, untouched) {
		return s.Abandon(ctx, child, cause)
	}
	kept := fault.New(fault.Unconfirmed, "%w; it left work in %s, which is kept", cause, child.Worktree.Path).
		WithHint("remove that with: parley unit close %s", child.Handle)
	return errors.Join(kept, s.failLaunch(ctx, child))
}

// failLaunch records that a unit's program could not be started. The caller reports that,
// so its parent gets no notice.
func (s *Service) failLaunch(ctx context.Context, launching unit.Unit) error {
	return s.updateInOperation(ctx, launching, func(tx *hub.Tx, u *unit.Unit) error {
		u.Finish()
		return lifecycle.Apply(tx, u, unit.Input{Trigger: unit.LaunchFailed})
	})
}

// Abandon is discard for a command that has failed. It gives cause, with whatever it has to add.
func (s *Service) Abandon(ctx context.Context, child unit.Unit, cause error) error {
	removed, err := s.discard(ctx, child)
	return errors.Join(removed.Annotate(cause), err)
}

// discard removes all trace of a child that has done no work. If its processes cannot be
// ended or its worktree removed, the child stays listed, so that it can be closed later.
// One that has since been closed by force keeps its worktree, which someone may be using.
func (s *Service) discard(ctx context.Context, child unit.Unit) (git.Removed, error) {
	ctx = context.WithoutCancel(ctx)
	now, err := s.load(ctx, child.ID)
	wasResumed := now.Incarnation != child.Incarnation
	if err != nil || wasResumed {
		return git.Removed{}, err
	}
	// Once the child is forgotten, no close can end what its program has left running.
	_, leftovers := s.processesOf(child)
	if err := proc.End(ctx, leftovers); err != nil {
		return git.Removed{}, errors.Join(err, s.failLaunch(ctx, child))
	}
	if now.Operator != child.Operator {
		return git.Removed{}, nil
	}
	if child.Worktree.IsInherited { // It holds another's work.
		return git.Removed{}, s.failLaunch(ctx, child)
	}
	removed, err := child.Worktree.Remove(ctx)
	if err != nil {
		return removed, errors.Join(err, s.failLaunch(ctx, child))
	}
	if removed.Trash != "" {
		s.Log.Info("kept files of an abandoned spawn", logfile.Unit(child.ID, child.Handle), "trash", removed.Trash)
	}
	s.forgetSettings(child.ID)
	return removed, s.updateInOperation(ctx, child, func(tx *hub.Tx, u *unit.Unit) error {
		// A thread is named after its first message, which here is the brief.
		if brief, err := mail.ParseID(u.Thread); err == nil {
			if err := mail.Withdraw(tx, brief); err != nil {
				return err
			}
		}
		wasKilled := !u.Operator.Same(proc.Self()) // Then no command is left to print where the trash is.
		if wasKilled && removed.Trash != "" {
			if _, err := mail.Tell(tx, *u, undoneNotice(*u, removed)); err != nil {
				return err
			}
		}
		u.Worktree = git.Worktree{}
		u.Pane = mux.Pane{}
		return lifecycle.Apply(tx, u, unit.Input{Trigger: unit.Pruned})
	})
}

func undoneNotice(child unit.Unit, removed git.Removed) mail.Draft {
	return mail.Draft{
		Subject: child.Handle + " was never started",
		Body:    "Its start was interrupted, and has been undone; " + removed.Note(),
		Request: mail.Request{Notice: mail.Exited},
	}
}
