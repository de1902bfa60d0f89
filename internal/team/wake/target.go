package wake

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/unit"
)

// target is a unit with its harness, which is zero if parley does not know it.
type target struct {
	unit.Unit
	harness harness.Harness
	// leased is set while this process holds the unit's pane, and so no launch does.
	leased bool
	// still is a sign of work on its screen that has been found not to move.
	still string
}

func (w Waker) target(u unit.Unit) target {
	if u.Harness == "" {
		return target{Unit: u}
	}
	h, _ := harness.Find(w.Config, u.Harness)
	return target{Unit: u, harness: h}
}

func (t target) hasScreen() bool {
	return !t.Pane.IsZero() && t.harness.TUI.Read != nil && t.Process.Visible()
}

func (t target) post(line string) harness.Post {
	if t.harness.Post == nil || !t.Hooked || !t.Attended {
		return harness.Post{}
	}
	return t.harness.Post(t.address(), line)
}

func (t target) address() harness.Address {
	return harness.Address{Session: t.Session, Channel: t.Channel, HasPane: !t.Pane.IsZero(), Dir: t.Dir, Process: t.Process}
}

// inReach says why a unit cannot be woken from here, without looking at it.
func (t target) inReach() error {
	busy := t.Hooked && t.Reported == unit.Busy
	switch {
	case t.Kind == unit.Session && t.State() == unit.Exited:
		return errExited
	case busy && !t.hasScreen():
		return errBusy
	case t.harness.Name == "" || t.Pane.IsZero() && t.post("").IsZero():
		if t.Hooked && t.Attended && t.Reported == unit.Idle {
			return errNoPane
		}
		return skipped(errNoPane.reason) // Nobody expects a script or a one-shot session to be woken.
	case t.Process.Elsewhere():
		return passing("it is on another machine, where parley watch rings it")
	case !t.Process.Visible():
		return passing("it is outside this sandbox, so the next hook rings it")
	}
	return nil
}

// running says why the unit's process can take no input.
func (t target) running() (proc.Process, error) {
	p, err := proc.Find(t.Process.PID())
	switch {
	case err != nil || p.ID() != t.Process:
		return p, errExited
	case p.Stopped:
		return p, halt{status: Deferred, reason: "it is suspended", fix: "bring it back with fg, in the shell that started it"}
	}
	return p, nil
}

// look reads the unit's screen, and fails unless the process that was bound is
// the one that would get a key.
func (t target) look(ctx context.Context) (harness.ScreenState, error) {
	if !t.hasScreen() {
		return harness.ScreenState{}, errNoPane
	}
	view, err := t.Pane.Look(ctx)
	if err != nil {
		return harness.ScreenState{}, err
	}
	p, err := t.running()
	if err != nil {
		return harness.ScreenState{}, err
	}
	inPane := slices.ContainsFunc(slices.Collect(proc.Lineage(p.PID)), func(above proc.Process) bool { return above.PID == view.PID })
	if !inPane || !p.Foreground {
		return harness.ScreenState{}, errors.New("another program has its pane")
	}
	sight := t.harness.TUI.Read(view.Screen)
	if sight.Activity == harness.Working && sight.Progress == t.still {
		sight.Activity = harness.Ready
	}
	if sight.Activity == harness.Unrecognised {
		sight.Conversation = view.String()
	}
	return sight, nil
}

// squeeze removes the white space that wrapping adds to a line, or takes from it.
func squeeze(s string) string { return strings.Join(strings.Fields(s), "") }

func holds(shown, token string) bool { return strings.Contains(squeeze(shown), token) }
