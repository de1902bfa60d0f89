package wake

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/mux"
	"github.com/parley/parley/internal/sys/screen"
	"github.com/parley/parley/internal/team/dialog"
)

const (
	// slowDraw is how long after its hook a dialog may appear, on a busy machine.
	slowDraw = 8 * time.Second
	// settleTime is how long a dialog must stay on the screen with the keyboard held. A key that
	// was typed just before has that long to show its effect.
	settleTime = time.Second
	// goneTime is how long a dialog must stay off the screen to prove that a key was taken.
	goneTime = time.Second
)

// giveByKey presses one key. The person's own are kept out meanwhile, since one of them could
// bring the next dialog under it.
func (a *answering) giveByKey(ctx context.Context) (harness.Ruling, error) {
	waitFor(ctx, a.clock, slowDraw-a.clock.now().Sub(a.claim.Asked), func() bool {
		activity := a.look(ctx).Activity
		return activity != harness.Working && activity != harness.Ready || !a.claim.IsOpen()
	})
	if !waitFor(ctx, a.clock, drawTimeout, func() bool { return a.lookAtDialog(ctx).isInFront || !a.claim.IsOpen() }) {
		return harness.NoRuling, a.whyNoKey(a.lookAtDialog(ctx))
	}
	hold, err := a.Pane.Hold(ctx)
	if err != nil {
		return harness.NoRuling, a.unconfirmed("no key was pressed: " + err.Error())
	}
	defer hold.Release(ctx)

	var seen dialogView
	hasMoved := waitFor(ctx, a.clock, settleTime, func() bool {
		seen = a.lookAtDialog(ctx)
		return !seen.isInFront
	})
	if hasMoved || ctx.Err() != nil || a.hasClosed() || a.hasLookalike(seen, a.claim.Request) {
		return harness.NoRuling, a.whyNoKey(seen)
	}
	if err := a.press(ctx, hold, seen.keys); err != nil {
		return harness.NoRuling, err
	}
	lastSeen := a.clock.now()
	return a.awaitRuling(ctx, func() bool {
		if !a.showsEffect(a.lookAtDialog(ctx)) {
			lastSeen = a.clock.now()
		}
		return a.clock.now().Sub(lastSeen) >= goneTime
	})
}

func (a *answering) press(ctx context.Context, hold mux.Hold, keys harness.OptionKeys) error {
	key := keys.Deny
	if a.answer.Verdict == dialog.Allow {
		key = keys.Allow
	}
	// A key may lie unread for a while, and a second would then answer the next dialog.
	if err := a.claim.MarkSent(); err != nil {
		return err
	}
	err := hold.Press(ctx, mux.KeyFor(key))
	if errors.Is(err, mux.ErrNoInput) {
		return errors.Join(a.unconfirmed("no key was pressed: "+err.Error()), a.claim.UnmarkSent())
	}
	a.wasSent = true
	if err != nil {
		return a.unconfirmed(err.Error())
	}
	return nil
}

// showsEffect reports whether the screen has moved on as it does after this answer.
func (a *answering) showsEffect(v dialogView) bool {
	if v.isInFront || v.Activity == harness.Unrecognised {
		return false
	}
	// A turn that has ended, with no word that the call ran, looks like a denial.
	return a.answer.Verdict == dialog.Deny || v.Activity != harness.Ready
}

// dialogView is one look for a request's dialog.
type dialogView struct {
	view
	screen    screen.Screen
	keys      harness.OptionKeys
	isInFront bool
}

func (t target) lookForDialog(ctx context.Context) dialogView {
	v, shown := t.capture(ctx)
	return dialogView{view: v, screen: shown}
}

func (t target) keysFor(v dialogView, p harness.Permission) (harness.OptionKeys, bool) {
	if v.Activity != harness.Dialog || t.harness.Permissions.Keys == nil {
		return harness.OptionKeys{}, false
	}
	return t.harness.Permissions.Keys(v.screen, p)
}

func (t target) lookForRequest(ctx context.Context, r dialog.Request) dialogView {
	v := t.lookForDialog(ctx)
	v.keys, v.isInFront = t.keysFor(v, r.Permission)
	return v
}

func (a *answering) lookAtDialog(ctx context.Context) dialogView {
	return a.lookForRequest(ctx, a.claim.Request)
}

// hasLookalike reports whether the screen could be showing the dialog of another call than r's.
func (t target) hasLookalike(v dialogView, r dialog.Request) bool {
	recorded := t.harness.Permissions.Recorded(r.Transcript)
	var others []harness.Permission
	for _, call := range recorded {
		if !call.IsOver && call.Record != r.Record {
			others = append(others, call.Permission)
		}
	}
	for _, request := range dialog.Pending(t.Unit) {
		if request.ID() != r.ID() && !request.IsOver(recorded) {
			others = append(others, request.Permission)
		}
	}
	return slices.ContainsFunc(others, func(p harness.Permission) bool {
		_, isShown := t.keysFor(v, p)
		return isShown
	})
}

func (a *answering) whyNoKey(v dialogView) error {
	switch {
	case a.hasClosed() || v.Activity == harness.Ready || v.Activity == harness.Working:
		return dialog.ErrClosed
	case !v.isReadable():
		return a.unconfirmed("no key was pressed: " + v.problem.reason)
	case v.isInFront && a.hasLookalike(v, a.claim.Request):
		return a.unconfirmed("no key was pressed: another of its calls has a dialog that looks the same")
	case a.hasLookalike(v, a.claim.Request):
		return notThatDialog(a.Unit, "its screen shows another dialog")
	}
	return a.unconfirmed("no key was pressed: its screen does not show the whole of that dialog, with its options")
}
