package spawn

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/logfile"
	"github.com/parley/parley/internal/sys/mux"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/lifecycle"
	"github.com/parley/parley/internal/team/unit"
)

// exitTime is how long a program has to end once its pane is gone.
const exitTime = 5 * time.Second

// CloseOptions say how far Close may go.
type CloseOptions struct {
	// Force saves unsaved work to a ref, and releases a unit that cannot be ended from here.
	Force bool
	// KeepWorktree leaves the worktree as it is.
	KeepWorktree bool
}

// Closed is what a closed unit has left.
type Closed struct {
	Handle   string `json:"handle"`
	Worktree string `json:"kept_worktree,omitempty"`
	Branch   string `json:"kept_branch,omitempty"`
	// Saved is the ref that holds what was unsaved.
	Saved string `json:"saved,omitempty"`
	// Ignored are the ignored files that went with the worktree.
	Ignored []string `json:"deleted_ignored,omitempty"`
	// Ended are the processes that the unit had left running, each as "PID NAME".
	Ended []string `json:"ended_processes,omitempty"`
	Notes []string `json:"notes,omitempty"`
}

// closing is one run of Close.
type closing struct {
	*Service
	CloseOptions
	unit unit.Unit
	// mayStillRun is set when the unit is released with no proof that it has ended. Nothing
	// of it is then removed.
	mayStillRun bool
	result      Closed
}

// Close ends a unit and removes its worktree. It drops no work that exists nowhere else. If
// it is interrupted, running it again finishes the job. callerDir is where to look for a
// repository that has been moved.
func (s *Service) Close(ctx context.Context, u unit.Unit, callerDir string, options CloseOptions) (Closed, error) {
	followMove(ctx, &u, callerDir)
	c := closing{Service: s, CloseOptions: options, unit: u, result: Closed{Handle: u.Handle}}
	if err := c.check(ctx); err != nil {
		return Closed{}, err
	}
	if err := c.begin(ctx); err != nil {
		return Closed{}, err
	}
	if err := c.endProgram(ctx); err != nil {
		return Closed{}, errors.Join(err, c.finish(ctx))
	}
	if err := c.recordClosed(ctx); err != nil {
		return Closed{}, err
	}
	c.endLeftovers(ctx)
	// If this fails, the operation stays pending, so that status goes on listing the unit.
	if err := c.removeWorktree(ctx); err != nil {
		return Closed{}, fmt.Errorf("%s has ended, and its worktree is kept: %w", u.Handle, err)
	}
	s.Log.Info("closed", logfile.Unit(u.ID, u.Handle), "forced", options.Force)
	return c.result, c.finish(ctx)
}

// check refuses whatever can be refused before anything is changed.
func (c *closing) check(ctx context.Context) error {
	if reason := whyNotFromHere(c.unit); reason != "" {
		if !c.Force {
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
func whyNotFromHere(u unit.Unit) string {
	isStarting := u.Pending == unit.Spawning || u.Pending == unit.Resuming
	isRunning := u.MainProcess() != "" && u.State() != unit.Exited
	switch {
	case u.Elsewhere() && (isRunning || isStarting || !u.Worktree.IsZero()):
		return "it is on another machine"
	case isStarting && u.Operator.Liveness() != proc.Gone:
		return fmt.Sprintf("process %d is still starting it", u.Operator.PID())
	case !isRunning:
		return ""
	case u.HasUnknownLiveness() || !u.MainProcess().Visible():
		return "its process is in another container or sandbox"
	case u.Kind != unit.Session || u.Pane.IsZero():
		return fmt.Sprintf("it is running as process %d", u.MainProcess().PID())
	}
	return ""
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
	return c.Hub.Write(ctx, func(tx *hub.Tx) error {
		u, err := unit.Load(tx, c.unit.ID)
		if err != nil {
			return err
		}
		if u.Incarnation != c.unit.Incarnation {
			return fault.New(fault.Conflict, "%s has just been started again", u.Handle).WithHint("run the command again")
		}
		u.Worktree = c.unit.Worktree
		u.Dir = c.unit.Dir
		u.Begin(unit.Closing)
		return unit.Save(tx, &u)
	})
}

// endProgram closes the unit's pane, and returns once its process is gone.
func (c *closing) endProgram(ctx context.Context) error {
	if c.mayStillRun {
		return nil
	}
	err := endInPane(ctx, c.unit)
	if err == nil {
		return nil
	}
	if c.Force && ctx.Err() == nil {
		c.releaseUnproved(err.Error())
		return nil
	}
	return fault.New(fault.Unconfirmed, "%s was not seen to close: %w", c.unit.Handle, err)
}

func endInPane(ctx context.Context, u unit.Unit) error {
	pane, err := findPane(ctx, u.Pane)
	if err != nil || pane.IsZero() {
		return err
	}
	isRunning := u.State() != unit.Exited || u.Pending == unit.Reaping && u.Liveness() == proc.Running
	if !isRunning || u.Kind != unit.Session {
		closeIfDead(ctx, pane)
		return nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, exitTime, errors.New("its process is still running"))
	defer cancel()
	if err := pane.Close(ctx); err != nil {
		return err
	}
	for u.Liveness() == proc.Running {
		if err := mux.Pause(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (c *closing) recordClosed(ctx context.Context) error {
	return c.update(ctx, c.unit.ID, func(tx *hub.Tx, u *unit.Unit) error {
		u.Pane = mux.Pane{}
		return lifecycle.Apply(tx, u, unit.Input{Trigger: unit.Closed})
	})
}

// endLeftovers ends the processes that a child started and left running, such as a server.
func (c *closing) endLeftovers(ctx context.Context) {
	if c.mayStillRun || !c.unit.IsChild() {
		return
	}
	leftovers := c.processesOf(c.unit)
	if err := proc.End(ctx, leftovers); err != nil {
		c.result.Notes = append(c.result.Notes, "it left processes that were not seen to end: "+err.Error())
		return
	}
	for _, p := range leftovers {
		c.result.Ended = append(c.result.Ended, fmt.Sprintf("%d %s", p.PID, p.Name))
	}
}

// processesOf finds a child's processes by the variables that parley gave it.
func (s *Service) processesOf(child unit.Unit) []proc.Process {
	return proc.FindByEnv(append(child.Identity(), s.Hub.Variable())...)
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
