package wake

import (
	"context"
	"fmt"
	"net"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/team/unit"
)

// route is how a line is to reach an idle unit: by a post, or else by keys into a screen.
type route struct {
	post  harness.Post
	sight harness.ScreenState
}

// chooseRoute fails unless the unit is idle. A post needs nothing of its screen, so it is
// the route wherever it is prompt, and also a slow one where the screen is not recognised.
func (w Waker) chooseRoute(ctx context.Context, t *target, r ring) (route, error) {
	if _, err := t.running(); err != nil {
		return route{}, err
	}
	var post harness.Post
	if r.kind != reset { // A post runs no commands.
		post = t.post(r.line())
	}
	prefersKeys := post.IsZero() || post.Delay > 0
	sight, lookErr := w.observe(ctx, t)
	if prefersKeys && lookErr == nil && t.Hooked && t.Reported == unit.Idle {
		sight, lookErr = w.awaitDrawn(ctx, t, sight)
	}
	if lookErr == nil && t.seemsStopped(ctx, sight) {
		return route{}, halt{status: Queued, reason: "it is busy or was interrupted, and " + errNoBox.reason, fix: lookAtIt, changing: sight.Conversation}
	}
	if err := t.isIdle(sight); err != nil {
		return route{}, err
	}
	// A harness that is slow to name a new session would post to the old one.
	isNewSession := t.harness.Hooks.Lazy && sight.Fresh
	if post.IsZero() || isNewSession || prefersKeys && sight.Activity != harness.Unrecognised {
		return route{sight: sight}, lookErr
	}
	// What the session would hold or refuse is not typed in instead.
	return route{post: post}, t.refusal()
}

// awaitDrawn gives the screen time to show that a turn has ended: the hook that says so
// runs first. A sign of work that never moves in that time is only text.
func (w Waker) awaitDrawn(ctx context.Context, t *target, first harness.ScreenState) (sight harness.ScreenState, err error) {
	sight = first
	if rest := t.harness.TUI.Rest - time.Since(t.Since.UTC()).Abs(); rest > 0 {
		time.Sleep(rest)
		sight, err = t.look(ctx)
		first = sight
	}
	moved := false
	drawn := until(ctx, drawTime, func() bool {
		if err != nil || sight.Activity == harness.Ready || sight.Activity == harness.Dialog {
			return true
		}
		sight, err = t.look(ctx)
		moved = moved || sight.Progress != first.Progress
		return false
	})
	if drawn || sight.Activity != harness.Working {
		return sight, err
	}
	if !moved {
		t.still = sight.Progress
		sight.Activity = harness.Ready
	}
	t.Unit, err = w.get(ctx, t.ID) // Another turn may have begun.
	return sight, err
}

// seemsStopped reports whether a unit that is busy by its hooks shows a screen that is not
// recognised and does not move. A turn that is interrupted may end with no hook.
func (t target) seemsStopped(ctx context.Context, first harness.ScreenState) bool {
	if !t.Hooked || t.Reported != unit.Busy || !t.inDoubt() || first.Activity != harness.Unrecognised {
		return false
	}
	moved := until(ctx, drawTime, func() bool {
		sight, err := t.look(ctx)
		return err != nil || sight != first
	})
	return !moved
}

// isIdle says why the unit can take no line now, by any route.
func (t target) isIdle(sight harness.ScreenState) error {
	switch {
	case t.Reported == unit.Busy && t.Hooked:
		return errBusy
	case t.Reported == unit.Blocked:
		return errAtDialog
	case sight.Activity == harness.Dialog: // No hook has told anyone of this one.
		return halt{status: Deferred, reason: errAtDialog.reason, fix: "answer it (parley unit focus UNIT)"}
	case t.Reported == unit.Starting:
		return passing("it is still starting")
	}
	return nil
}

// refusal says why the session's own settings would keep a post from its model.
func (t target) refusal() error {
	if t.harness.Refuses == nil {
		return nil
	}
	if refusal := t.harness.Refuses(t.address()); refusal.Reason != "" {
		return halt{status: Deferred, reason: refusal.Reason, fix: refusal.Fix}
	}
	return nil
}

// postLine returns nil only with proof that the line was taken.
func (w Waker) postLine(ctx context.Context, t target, r ring, post harness.Post) error {
	if err := t.send(ctx, post); err != nil {
		return err
	}
	if w.awaitProof(ctx, t, r, post.Delay+proofTime) == nil {
		return nil
	}
	ignored := errNoProof
	if post.IfIgnored != "" {
		ignored.fix = post.IfIgnored
	}
	// It may be asking its user whether to take the line.
	if sight, _ := t.look(ctx); sight.Activity == harness.Dialog {
		_ = w.correct(ctx, &t, unit.Blocked, sight.Input) // The wake-up has failed either way.
	}
	return ignored
}

func (t target) send(ctx context.Context, post harness.Post) error {
	ctx, cancel := context.WithTimeout(ctx, proofTime)
	defer cancel()
	if post.Argv != nil {
		cmd := exec.CommandContext(ctx, post.Argv[0], post.Argv[1:]...)
		cmd.Env = t.accountEnv()
		cmd.WaitDelay = time.Second
		if said, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w: %s", post.Argv[0], err, said)
		}
		return nil
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", post.Socket)
	if err != nil {
		return halt{status: Deferred, reason: "its inbox cannot be reached: " + err.Error(), fix: "restart the session, which opens its inbox again"}
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	_, err = conn.Write(post.Line)
	return err
}

// accountEnv is the environment for a command that has to find the unit's session, which
// may belong to another account than the caller's.
func (t target) accountEnv() []string {
	isAccount := func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(t.harness.AccountVariables, name)
	}
	process, _ := t.running()
	theirs := process.Environ()
	if len(theirs) == 0 { // It cannot be read.
		return unit.Anonymous()
	}
	theirs = slices.DeleteFunc(theirs, func(entry string) bool { return !isAccount(entry) })
	return append(slices.DeleteFunc(unit.Anonymous(), isAccount), theirs...)
}
