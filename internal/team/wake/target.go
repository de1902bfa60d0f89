package wake

import (
	"context"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/mux"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/sys/screen"
	"github.com/parley/parley/internal/team/unit"
)

// target is a unit that is to be looked at or woken.
type target struct {
	unit.Unit
	// harness is zero if parley does not know the unit's.
	harness harness.Harness
	// leased is set while this process holds the unit's lease, so that no launch is running.
	leased bool
	// staticProgress is a sign of work on its screen that has been found not to move.
	staticProgress string
}

func (s *Service) target(u unit.Unit) target {
	if u.Harness == "" {
		return target{Unit: u}
	}
	h, _ := harness.Find(s.Config, u.Harness)
	return target{Unit: u, harness: h}
}

// hasHooks reports whether the harness has hooks at all, whether or not they have fired.
func (t target) hasHooks() bool { return t.harness.Hooks.Events != nil }

func (t target) hasScreen() bool {
	return !t.Pane.IsZero() && t.harness.TUI.Read != nil && t.Process.Visible()
}

// post is the harness's plan for sending a line by its own channel, or zero if it has none.
func (t target) post(line string) harness.Post {
	if t.harness.Post == nil || !t.Hooked || !t.Attended {
		return harness.Post{}
	}
	return t.harness.Post(t.address(), line)
}

func (t target) hasChannel() bool { return !t.post("").IsZero() }

func (t target) address() harness.Address {
	return harness.Address{Session: t.Session, Channel: t.Channel, HasPane: !t.Pane.IsZero(), Dir: t.Dir, Process: t.Process}
}

// checkReachable says why the unit cannot be woken from here, without looking at it.
func (t target) checkReachable() result {
	hasNoRoute := t.harness.Name == "" || t.Pane.IsZero() && !t.hasChannel()
	waitsAtPrompt := t.Hooked && t.Attended && (t.Recorded().AtPrompt() || waitsOutLimit(t.Unit))
	switch {
	case t.Kind == unit.Session && t.Recorded() == unit.Exited, t.Process.Liveness() == proc.Gone:
		return hasExited
	case t.Hooked && t.Recorded() == unit.Busy && !t.hasScreen():
		return isBusy
	case hasNoRoute && waitsAtPrompt:
		return noPane
	case hasNoRoute: // Nobody expects a script or a headless session to be woken.
		return skipped(noPane.reason)
	case t.Process.Elsewhere():
		return tryLater("it is on another machine, where parley watch wakes it")
	case !t.Process.Visible():
		return tryLater("it is outside this sandbox, so the next hook wakes it")
	}
	return proceed
}

// refusal says why the session's own settings would keep a posted line from its model.
func (t target) refusal() result {
	if t.harness.Refuses == nil {
		return proceed
	}
	refusal := t.harness.Refuses(t.address())
	if refusal.Reason == "" {
		return proceed
	}
	return result{status: Deferred, reason: refusal.Reason, fix: refusal.Fix}
}

// process finds the unit's process, or says why that can take no input.
func (t target) process() (proc.Process, result) {
	p, err := proc.Find(t.Process.PID())
	switch {
	case t.Process.Liveness() == proc.Gone:
		return proc.Process{}, hasExited
	case err != nil || !p.ID().Same(t.Process):
		return proc.Process{}, tryLater("its process cannot be seen from here")
	case p.Stopped:
		return p, result{status: Deferred, reason: "it is suspended", fix: "bring it back with fg, in the shell that started it"}
	}
	return p, proceed
}

// view is one look at a unit's screen.
type view struct {
	harness.ScreenState
	// ignoresKeys is set when keys would not reach the program, as in tmux's copy mode.
	ignoresKeys bool
	// problem is why the screen could not be read. The Activity is then Unrecognised.
	problem result
}

func (v view) isReadable() bool { return !v.problem.stops() }

// look reads the unit's screen. It has a problem unless the unit's own process is the one
// that would get a key.
func (t target) look(ctx context.Context) view {
	v, _ := t.capture(ctx)
	return v
}

// capture is look, and also gives the screen itself.
func (t target) capture(ctx context.Context) (view, screen.Screen) {
	if !t.hasScreen() {
		return view{problem: noPane}, screen.Screen{}
	}
	pane, err := t.Pane.Look(ctx)
	if err != nil {
		return view{problem: failure(err)}, screen.Screen{}
	}
	return t.read(pane), pane.Screen
}

// read is look for a capture that has been made already.
func (t target) read(pane mux.View) view {
	p, r := t.process()
	if r.stops() {
		return view{problem: r}
	}
	if !p.Foreground || !descendsFrom(p, pane.PID) {
		return view{problem: result{status: Deferred, reason: "another program has its pane", fix: lookAtPane}}
	}

	v := view{ScreenState: t.harness.TUI.Read(pane.Screen), ignoresKeys: pane.NoInput}
	if v.Activity == harness.Working && v.Progress == t.staticProgress {
		v.Activity = harness.Ready
	}
	if v.Activity == harness.Unrecognised {
		v.Conversation = pane.String()
	}
	return v
}

func descendsFrom(p proc.Process, pid int) bool {
	for above := range proc.Lineage(p.PID) {
		if above.PID == pid {
			return true
		}
	}
	return false
}

func (t target) paste(ctx context.Context, line string) error { return t.Pane.Paste(ctx, line) }

func (t target) enter(ctx context.Context) error { return t.Pane.Enter(ctx) }
