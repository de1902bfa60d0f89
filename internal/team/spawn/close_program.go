package spawn

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/mux"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/unit"
)

// hangUpTime is how long a program has to end once its pane is closed, before it is signalled.
const hangUpTime = 3 * time.Second

// endProgram returns once the unit's process is gone, unless the unit is being released anyway.
func (c *closing) endProgram(ctx context.Context) error {
	if c.mayStillRun {
		if c.unit.Pending.StartsProgram() {
			c.closeOpeningPane(ctx)
		}
		return nil
	}
	err := c.endInPane(ctx, c.unit)
	if err == nil {
		return nil
	}
	if c.releases && ctx.Err() == nil {
		c.releaseUnproved(err.Error())
		return nil
	}
	return fault.New(fault.Unconfirmed, "%s was not seen to close: %w", c.unit.Handle, err).
		WithHint("run the command again; if it lasts, a person releases it with: parley unit close --force %s", c.unit.Handle)
}

// closeOpeningPane closes the pane that a spawn or resume has just opened, if there is one. That
// command gives up at its next step, but may be suspended.
func (c *closing) closeOpeningPane(ctx context.Context) {
	if c.unit.Process != "" && !c.unit.Elsewhere() {
		_ = c.unit.Pane.Close(ctx) // The unit is released either way.
	}
}

// endInPane closes the unit's pane. A program that outlasts that, or whose pane cannot be
// reached, is signalled if it is the pane's own or parley started it. Any other may be a daemon
// that sessions share.
func (s *Service) endInPane(ctx context.Context, u unit.Unit) error {
	hasStopped := u.State() == unit.Exited && (!u.IsChild() || u.Liveness() != proc.Running)
	if u.Kind != unit.Session || hasStopped {
		closeIfDead(ctx, u.Pane)
		return nil
	}
	pane, closeErr := findPane(ctx, u.Pane)
	view, _ := pane.Look(ctx) // A pane that cannot be seen has no process.
	isPanesOwn := view.PID == u.Process.PID()
	if closeErr == nil {
		closeErr = pane.Close(ctx)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if closeErr != nil { // The pane may yet stay behind, once its program has been signalled.
		defer closeIfDead(context.WithoutCancel(ctx), pane)
	}
	if u.Liveness() == proc.Unknown { // It has no process on record, so the pane is all there is.
		return closeErr
	}
	for deadline := time.Now().Add(hangUpTime); closeErr == nil && time.Now().Before(deadline); {
		if u.Liveness() == proc.Gone {
			return nil
		}
		if err := mux.Pause(ctx); err != nil {
			return err
		}
	}
	process, err := proc.Find(u.Process.PID())
	if err != nil || !process.ID().Same(u.Process) { // It has just ended.
		return closeErr
	}
	if !isPanesOwn && !s.carriesIdentity(u) {
		return errors.Join(closeErr, fmt.Errorf("it is running as process %d, which parley did not start", process.PID))
	}
	return proc.End(ctx, []proc.Process{process})
}

// carriesIdentity reports whether the unit's process has the variables that parley gave the unit.
func (s *Service) carriesIdentity(u unit.Unit) bool {
	return slices.ContainsFunc(s.findByIdentity(u), func(p proc.Process) bool { return p.ID().Same(u.Process) })
}

// ownProcesses gives the unit's process and those above it. Among them is any launcher of its
// harness, which may take a moment longer to exit.
func ownProcesses(u unit.Unit) []proc.Process {
	if u.Process == "" || !u.Process.Visible() || u.Liveness() != proc.Running {
		return nil
	}
	return slices.Collect(proc.Lineage(u.Process.PID()))
}

// endLeftovers ends the processes that a child started and left running, such as a server. What
// remains of its own processes is ended with them, and not reported.
func (c *closing) endLeftovers(ctx context.Context, own []proc.Process) {
	if c.mayStillRun || !c.unit.IsChild() {
		return
	}
	inTerminals, leftovers := c.processesOf(c.unit)
	if len(inTerminals) > 0 {
		listed := listOnOneLine(describe(inTerminals))
		c.result.Notes = append(c.result.Notes, "it started processes that have a terminal, which someone may be using, so they run on: "+listed)
	}
	if err := proc.End(ctx, leftovers); err != nil {
		c.result.Notes = append(c.result.Notes, "it left processes that were not seen to end: "+err.Error())
		return
	}
	isOwn := func(p proc.Process) bool { return slices.ContainsFunc(own, p.Same) }
	c.result.Ended = describe(slices.DeleteFunc(leftovers, isOwn))
}

// processesOf finds a child's processes by the variables that parley gave it. Those in a
// terminal are apart, since a tmux server passes its variables on to whoever opens a pane in it.
func (s *Service) processesOf(child unit.Unit) (inTerminals, others []proc.Process) {
	return proc.SplitByTerminal(s.findByIdentity(child))
}

func (s *Service) findByIdentity(u unit.Unit) []proc.Process {
	return proc.FindByEnv(append(u.Identity(), s.Hub.Variable())...)
}

func describe(processes []proc.Process) []string {
	var described []string
	for _, p := range processes {
		described = append(described, fmt.Sprintf("%d %s", p.PID, p.Name))
	}
	return described
}
