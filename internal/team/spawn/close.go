package spawn

import (
	"context"
	"errors"
	"fmt"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/logfile"
	"github.com/parley/parley/internal/sys/mux"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/lifecycle"
	"github.com/parley/parley/internal/team/unit"
)

// CloseOptions say how far Close may go.
type CloseOptions struct {
	// Force saves unsaved work to a ref or the trash, and releases a unit that cannot be ended from here.
	Force bool
	// KeepWorktree leaves the worktree as it is.
	KeepWorktree bool
}

// Closer is who closes a unit.
type Closer struct {
	// Dir is where to look for a repository that has been moved.
	Dir string
	// MayRelease is set if Force may release a unit with no proof that it has ended.
	MayRelease bool
}

// Closed is what a closed unit has left.
type Closed struct {
	Handle   string `json:"handle"`
	Worktree string `json:"kept_worktree,omitempty"`
	Branch   string `json:"kept_branch,omitempty"`
	// Saved is the ref that holds what was unsaved.
	Saved string `json:"saved,omitempty"`
	// Trash is the directory with what the worktree held that exists nowhere else.
	Trash string `json:"trash,omitempty"`
	// InTrash are the first of the worktree's paths that are there.
	InTrash []string `json:"kept_in_trash,omitempty"`
	// Ignored are the dependency and cache directories that were deleted.
	Ignored []string `json:"deleted_ignored,omitempty"`
	// Ended are the processes that the unit had left running, each as "PID NAME".
	Ended []string `json:"ended_processes,omitempty"`
	Notes []string `json:"notes,omitempty"`
}

// closing is one run of Close.
type closing struct {
	*Service
	CloseOptions
	// releases is set if the unit is to be closed even with no proof that it has ended.
	releases bool
	unit     unit.Unit
	// hasMoved is set if its repository was found in another place.
	hasMoved bool
	// mayStillRun is set when the unit is released with no proof that it has ended. Nothing
	// of it is then removed.
	mayStillRun bool
	result      Closed
}

// Close ends a unit and removes its worktree. It drops no work that exists nowhere else. If
// it is interrupted, running it again finishes the job.
func (s *Service) Close(ctx context.Context, u unit.Unit, by Closer, options CloseOptions) (Closed, error) {
	c := closing{Service: s, CloseOptions: options, releases: options.Force && by.MayRelease, unit: u, result: Closed{Handle: u.Handle}}
	followMove(ctx, &c.unit, by.Dir)
	c.hasMoved = c.unit.Worktree != u.Worktree
	if err := c.check(ctx); err != nil {
		return Closed{}, err
	}
	if err := c.begin(ctx); err != nil {
		return Closed{}, err
	}
	own := ownProcesses(c.unit)
	if err := c.endProgram(ctx); err != nil {
		return Closed{}, errors.Join(err, c.finish(ctx))
	}
	if err := c.recordClosed(ctx); err != nil {
		return Closed{}, err
	}
	c.endLeftovers(ctx, own)
	// If this fails, the operation stays pending, so that status goes on listing the unit.
	if err := c.removeWorktree(ctx); err != nil {
		return Closed{}, c.removalFailure(err)
	}
	s.Log.Info("closed", logfile.Unit(u.ID, u.Handle), "forced", options.Force)
	return c.result, c.finish(ctx)
}

// check refuses whatever can be refused before anything is changed.
func (c *closing) check(ctx context.Context) error {
	if reason := c.whyNotFromHere(ctx, c.unit); reason != "" {
		if !c.releases {
			return fault.New(fault.Unconfirmed, "%s has no pane that can be closed from here: %s", c.unit.Handle, reason).
				WithHint("end it where it runs; or, if it has ended, a person releases it with: parley unit close --force %s", c.unit.Handle)
		}
		c.releaseUnproved(reason)
	}
	if !c.removesWorktree() {
		return nil
	}
	if err := c.requireVacant(ctx); err != nil {
		return err
	}
	if c.Force {
		return nil
	}
	return c.requireSaved(ctx)
}

// whyNotFromHere is empty if this process can end the unit, or knows that it has ended.
func (s *Service) whyNotFromHere(ctx context.Context, u unit.Unit) string {
	isStarting := u.Pending.StartsProgram()
	isOwnCall := u.MainProcess().Same(proc.Self()) // A process closes such a worker only once the call has ended.
	mayUseItsWorktree := u.Exit().Reason == unit.ExitClosed && !u.Worktree.IsZero() && u.Liveness() == proc.Running && !isOwnCall
	isRunning := u.MainProcess() != "" && u.State() != unit.Exited || mayUseItsWorktree
	switch {
	case u.Elsewhere() && (isRunning || isStarting || !u.Worktree.IsZero()):
		return "it is on another machine"
	case isStarting && u.Operator.Liveness() != proc.Gone:
		return fmt.Sprintf("process %d is still starting it", u.Operator.PID())
	case mayHaveUnseenPane(ctx, u):
		return "it was being started in another container or sandbox"
	case !isRunning:
		return ""
	case u.HasUnknownLiveness() || !u.MainProcess().Visible():
		return "its process is in another container or sandbox"
	case u.Kind != unit.Session, u.Pane.IsZero() && !s.carriesIdentity(u):
		return fmt.Sprintf("it is running as process %d", u.MainProcess().PID())
	}
	return ""
}

// mayHaveUnseenPane reports whether a start that was interrupted may have opened a pane which
// cannot be found from here.
func mayHaveUnseenPane(ctx context.Context, u unit.Unit) bool {
	if !u.Live() || !u.Pane.IsPlanned() || u.Process != "" {
		return false
	}
	if u.Operator != "" && !mayRunUnseen(u) {
		return false
	}
	_, err := u.Pane.Find(ctx)
	return err != nil
}

func (c *closing) releaseUnproved(reason string) {
	c.mayStillRun = true
	note := "it is released, but was not seen to end: " + reason
	if !c.unit.Worktree.IsZero() && !c.KeepWorktree {
		note += "; once it has ended, closing it again on its own machine removes its worktree"
	}
	c.result.Notes = append(c.result.Notes, note)
}

func (c *closing) begin(ctx context.Context) error {
	return c.Hub.WriteNoSync(ctx, func(tx *hub.Tx) error {
		u, err := unit.Load(tx, c.unit.ID)
		if err != nil {
			return err
		}
		if u.Incarnation != c.unit.Incarnation {
			return fault.New(fault.Conflict, "%s has just been started again", u.Handle).WithHint("run the command again")
		}
		if c.hasMoved {
			u.Worktree = c.unit.Worktree
			u.Dir = c.unit.Dir
		}
		// A spawn may have got further since the unit was read.
		c.unit.Worktree = u.Worktree
		c.unit.Pane = u.Pane
		c.unit.Process = u.Process
		if c.mayStillRun && u.MainProcess() == "" {
			u.Process = u.Operator // It says which machine the unit belongs to.
		}
		u.Begin(unit.Closing)
		return unit.Save(tx, &u)
	})
}

func (c *closing) recordClosed(ctx context.Context) error {
	return c.update(ctx, c.unit.ID, func(tx *hub.Tx, u *unit.Unit) error {
		u.Pane = mux.Pane{}
		return lifecycle.Apply(tx, u, unit.Input{Trigger: unit.Closed})
	})
}

// finish ends the operation, whether it was completed or undone.
func (c *closing) finish(ctx context.Context) error {
	return c.update(ctx, c.unit.ID, func(tx *hub.Tx, u *unit.Unit) error {
		if !u.Operator.Same(proc.Self()) { // Another command has taken over.
			return nil
		}
		u.Worktree = c.unit.Worktree
		u.Finish()
		return unit.Save(tx, u)
	})
}
