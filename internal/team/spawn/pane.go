package spawn

import (
	"context"
	"errors"
	"os/exec"
	"time"

	"github.com/parley/parley/internal/sys/mux"
	"github.com/parley/parley/internal/team/unit"
)

const (
	// openingTime is how long a pane may take to appear after the process that asked for it was killed.
	openingTime = 300 * time.Millisecond
	// dyingTime is how long a pane may take to show an exit status after its harness has ended.
	dyingTime = 2 * time.Second
	// panePoll is the time between two looks in either wait.
	panePoll = 50 * time.Millisecond
)

// findPane turns a planned pane into the real one, or into the zero Pane if it never
// opened. It gives any other pane as it is.
func findPane(ctx context.Context, pane mux.Pane) (mux.Pane, error) {
	if !pane.IsPlanned() {
		return pane, nil
	}
	for deadline := time.Now().Add(openingTime); ; time.Sleep(panePoll) {
		found, err := pane.Find(ctx)
		if !errors.Is(err, mux.ErrGone) {
			return found, err
		}
		if time.Now().After(deadline) {
			pane.DiscardScript()
			return mux.Pane{}, nil
		}
	}
}

// exitStatus reads how a child's program ended from its pane, or gives unit.NoStatus. It fails
// only if tmux is not on this process's PATH, since another process may be able to read it.
func exitStatus(ctx context.Context, u unit.Unit) (int, error) {
	if !u.IsChild() || u.Pane.IsZero() || u.Process.PredatesBoot() {
		return unit.NoStatus, nil
	}
	for deadline := time.Now().Add(dyingTime); ; time.Sleep(panePoll) {
		view, err := u.Pane.Look(ctx)
		isReadable := err == nil
		switch {
		case errors.Is(err, exec.ErrNotFound):
			return unit.NoStatus, err
		case isReadable && view.Dead && view.ExitStatus >= 0:
			return view.ExitStatus, nil
		case !isReadable || time.Now().After(deadline):
			return unit.NoStatus, nil
		}
	}
}

// closeIfDead closes a pane that has stayed only to show how its program ended. Any other
// may by now be a person's shell.
func closeIfDead(ctx context.Context, pane mux.Pane) {
	if view, err := pane.Look(ctx); err == nil && view.Dead {
		_ = pane.Close(ctx) // It does no harm if it stays.
	}
}
