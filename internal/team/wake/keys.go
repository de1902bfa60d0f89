package wake

import (
	"context"
	"strings"
	"time"

	"github.com/parley/parley/internal/sys/harness"
)

const (
	maxEnters = 3
	// enterTime is how long an Enter has to take effect before another is pressed.
	enterTime = time.Second
)

var (
	errUnsent   = halt{status: Failed, reason: "the line was pasted, but could not safely be submitted", fix: lookAtIt, retry: true}
	errVanished = halt{status: Failed, reason: errNoProof.reason, fix: lookAtIt, retry: true}
)

// typeIn pastes a line once into an empty input box, and presses Enter only
// while it sees that line there, alone, and no dialog.
func (w Waker) typeIn(ctx context.Context, t target, r ring, sight harness.ScreenState) error {
	line := r.line()
	pasted := false
	isStaged := func() bool {
		shown := squeeze(sight.Input)
		// In a small pane the box scrolls, and shows only the end of what went into it.
		isEnd := pasted && holds(shown, r.token) && strings.HasSuffix(squeeze(line), shown)
		return sight.Activity == harness.Ready && (shown == squeeze(line) || isEnd)
	}
	look := func() bool {
		sight, _ = t.look(ctx) // What cannot be seen is not staged.
		return isStaged()
	}
	if !isStaged() { // An earlier try may have got that far.
		if err := t.takesKeys(sight); err != nil {
			return err
		}
		if err := t.Pane.Paste(ctx, line); err != nil {
			return err
		}
		pasted = true
		if until(ctx, proofTime, look) && t.harness.TUI.Gap > 0 {
			time.Sleep(t.harness.TUI.Gap)
			until(ctx, drawTime, look)
		}
	}
	if !isStaged() {
		return errUnsent
	}
	for enters := range maxEnters {
		if err := t.Pane.Enter(ctx); err != nil {
			if enters == 0 && r.kind == bell {
				return err // The next try finds the line there.
			}
			return halt{status: Failed, reason: errUnsent.reason + ": " + err.Error(), fix: errUnsent.fix}
		}
		if w.awaitProof(ctx, t, r, enterTime) == nil {
			return nil
		}
		// Either Enter was swallowed, or the proof is slow. One look may catch a redraw.
		proved := false
		settled := until(ctx, proofTime-enterTime, func() bool {
			proved = w.awaitProof(ctx, t, r, 0) == nil
			return proved || look()
		})
		if proved {
			return nil
		}
		if !settled {
			return errVanished
		}
	}
	return halt{status: Failed, reason: "the line is in its input box, but Enter does not submit it", fix: "submit it by hand (parley unit focus UNIT)"}
}

// takesKeys says why nothing may be pasted into a screen.
func (t target) takesKeys(sight harness.ScreenState) error {
	switch {
	case sight.Activity == harness.Working:
		return passing("it is working")
	case sight.Activity != harness.Ready && t.harness.Hooks.Events == nil:
		return passing(errNoBox.reason) // That is how a plain prompt looks while it works.
	case sight.Activity != harness.Ready:
		return errNoBox
	case sight.Input != "":
		return halt{
			status: Deferred, reason: "there is a draft in its input box", changing: sight.Input,
			fix: "send or delete the draft (parley unit focus UNIT)",
		}
	}
	return nil
}
