package wake

import (
	"context"
	"strings"
	"time"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/mux"
	"github.com/parley/parley/internal/sys/screen"
)

const (
	// maxEscapes allows for one to leave vim's insert mode, a pair to stop the turn, and a pair
	// that a slow screen has spoilt.
	maxEscapes = 5
	// escapeGap is longer than the time in which any harness takes two Escapes for a double
	// press, which at a prompt opens a menu or rewinds.
	escapeGap = 1200 * time.Millisecond
	// stoppedTime is how long a screen must stay ready to prove that a turn has stopped.
	stoppedTime = 500 * time.Millisecond
	// maxDiscards bounds the keys that delete one line, each of which may delete only a row.
	maxDiscards = 8
)

var escapeIgnored = result{status: Failed, reason: "Escape was pressed, but nothing showed that its turn ended", fix: stopByHand}

// keyboard is a unit's pane, as an interruption uses it.
type keyboard interface {
	look(ctx context.Context) view
	press(ctx context.Context, key mux.Key) error
}

func (t target) press(ctx context.Context, key mux.Key) error { return t.Pane.Press(ctx, key) }

// escapeKeys stops a turn with Escape. Each press follows a look that shows a running turn and an
// empty input box. A further press also needs evidence that the turn has outlived the one before,
// so at most one can reach a turn that has just ended, where it does nothing.
type escapeKeys struct {
	terminal keyboard
	clock    clock
	// expectsDialog reports whether a dialog may be about to be drawn.
	expectsDialog func() bool

	view view // the latest
	// changedAt is when the screen last showed something new.
	changedAt time.Time
	// wasInserting is set if the box was in vim's insert mode before the first key.
	wasInserting bool
	// isStreaming is set if the latest look found the conversation growing, which may be the only sign of a turn.
	isStreaming bool
}

func (k *escapeKeys) look(ctx context.Context) {
	before := k.view
	k.view = k.terminal.look(ctx)
	if k.view != before {
		k.changedAt = k.clock.now()
	}
	k.isStreaming = before.Activity == harness.Ready && k.view.Activity == harness.Ready && k.view.Conversation != before.Conversation
}

func (k *escapeKeys) showsTurn() bool { return k.view.Activity == harness.Working || k.isStreaming }

func (k *escapeKeys) isReadyFor(d time.Duration) bool {
	return k.view.Activity == harness.Ready && k.clock.now().Sub(k.changedAt) >= d
}

// objection says why no key may be pressed now.
func (k *escapeKeys) objection() result {
	switch {
	case !k.view.isReadable():
		return k.view.problem
	case k.view.Activity == harness.Dialog || k.expectsDialog():
		return needsAnswer
	case k.view.Activity == harness.Unrecognised:
		return result{status: Deferred, reason: noInputBox.reason, fix: stopByHand}
	case k.view.Input != "":
		return hasDraft
	case k.view.ignoresKeys:
		return failure(mux.ErrNoInput)
	}
	return proceed
}

// revealTurn leaves vim's insert mode if the screen looks ready there, and reports whether that
// has shown a turn. If it has not, the mode is put back.
func (k *escapeKeys) revealTurn(ctx context.Context) bool {
	k.look(ctx)
	if k.view.Activity != harness.Ready || !k.view.IsInserting || k.objection().stops() {
		return false
	}
	k.wasInserting = k.pressAndSee(ctx, mux.Escape, func() bool { return !k.view.IsInserting })
	k.clock.sleep(ctx, escapeGap)
	k.look(ctx)
	if k.view.Activity == harness.Working {
		return true
	}
	k.restoreBox(context.WithoutCancel(ctx))
	return false
}

// awaitTurn gives proceed once the first key may be pressed. A turn's first hook runs before it is drawn.
func (k *escapeKeys) awaitTurn(ctx context.Context) result {
	isSettled := waitFor(ctx, k.clock, 2*drawTimeout, func() bool {
		k.look(ctx)
		isHopeless := !k.view.isReadable() || k.view.Activity == harness.Dialog
		return isHopeless || k.isReadyFor(drawTimeout) || k.showsTurn() && !k.expectsDialog()
	})
	if k.isReadyFor(drawTimeout) {
		return notInTurn
	}
	if r := k.objection(); r.stops() || isSettled {
		return r
	}
	return tryLater("its screen does not show whether a turn is running")
}

// stopTurn gives taken once the screen has stayed ready.
func (k *escapeKeys) stopTurn(ctx context.Context) result {
	k.look(ctx) // The caller has waited for the hub since the last look.
	if r := k.objection(); r.stops() {
		return r
	}
	k.wasInserting = k.wasInserting || k.view.IsInserting
	for range maxEscapes {
		if err := k.terminal.press(ctx, mux.Escape); err != nil {
			return failure(err)
		}
		if r := k.awaitEffect(ctx); r.stops() {
			return r
		}
	}
	return escapeIgnored
}

// awaitEffect gives proceed if the turn goes on, and takes another key.
func (k *escapeKeys) awaitEffect(ctx context.Context) result {
	pressedAt := k.clock.now()
	before := k.view
	r := escapeIgnored
	waitFor(ctx, k.clock, proofTimeout, func() bool {
		k.look(ctx)
		isAsking := k.view.AsksForEscape && !before.AsksForEscape
		onlyChangedMode := before.IsInserting && !k.view.IsInserting && k.clock.now().Sub(pressedAt) >= escapeGap
		movesOn := k.showsTurn() && (onlyChangedMode || k.changedAt.Sub(pressedAt) >= escapeGap)
		switch {
		case k.isReadyFor(stoppedTime) && k.clock.now().Sub(pressedAt) >= stoppedTime:
			r = taken
		case isAsking || movesOn || !k.view.isReadable() || k.view.Activity == harness.Dialog:
			r = k.objection()
		}
		// A draft may be a frame that is half drawn, or the prompt of a turn that is ending.
		return r != escapeIgnored && r != hasDraft
	})
	return r
}

// restoreBox leaves the input box as it was found, able to take the next line. Escape has left
// vim's insert mode, and some harnesses put the turn's prompt back. A person's prompt is not touched.
func (k *escapeKeys) restoreBox(ctx context.Context) {
	k.look(ctx)
	line := screen.Squeeze(k.view.Input)
	isOwnLine := strings.HasPrefix(line, Prefix) && endsInToken().MatchString(line)
	if k.view.Activity != harness.Ready || line != "" && !isOwnLine {
		return
	}
	if k.wasInserting && !k.view.IsInserting {
		k.pressAndSee(ctx, mux.ShiftA, func() bool { return k.view.IsInserting })
	}
	for range maxDiscards {
		rest := screen.Squeeze(k.view.Input)
		if k.view.Activity != harness.Ready || rest == "" || !strings.Contains(line, rest) {
			return
		}
		hasChanged := func() bool { return screen.Squeeze(k.view.Input) != rest }
		// In vim's normal mode, the character under the cursor outlasts Ctrl-U.
		if !k.pressAndSee(ctx, mux.CtrlU, hasChanged) && !k.pressAndSee(ctx, mux.Delete, hasChanged) {
			return
		}
	}
}

func (k *escapeKeys) pressAndSee(ctx context.Context, key mux.Key, hasWorked func() bool) bool {
	if k.view.Activity != harness.Ready || k.terminal.press(ctx, key) != nil {
		return false
	}
	return waitFor(ctx, k.clock, enterTimeout, func() bool {
		k.look(ctx)
		return hasWorked()
	})
}
