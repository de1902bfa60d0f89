package wake

import (
	"context"
	"errors"
	"time"

	"github.com/parley/parley/internal/harness"
)

const (
	maxEnters = 3
	// enterTime is how long an Enter has to take effect before another is pressed.
	enterTime = time.Second
)

// typeIn pastes a line once into an empty input box, and presses Enter only
// while it sees that line there, alone, and no dialog.
func (w Waker) typeIn(ctx context.Context, t target, r ring, sight harness.Sight) error {
	line := r.line()
	isStaged := func() bool { return sight.Activity == harness.Ready && squeeze(sight.Input) == squeeze(line) }
	look := func() bool {
		sight, _ = t.look(ctx) // What cannot be seen is not staged.
		return isStaged()
	}
	switch {
	case isStaged(): // An earlier try got this far.
	case sight.Activity == harness.Working:
		return errors.New("it is working")
	case sight.Activity != harness.Ready:
		return errors.New("its screen shows no input box that parley knows")
	case sight.Input != "":
		return errors.New("there is a draft in its input box")
	default:
		if err := t.Pane.Paste(ctx, line); err != nil {
			return err
		}
		if until(ctx, proofTime, look) && t.harness.TUI.Gap > 0 {
			time.Sleep(t.harness.TUI.Gap)
			until(ctx, drawTime, look)
		}
	}
	unsent := halt{Failed, "the line was pasted, but could not safely be submitted"}
	for enters := range maxEnters {
		if !isStaged() && enters == 0 {
			return unsent
		} else if !isStaged() {
			break
		}
		if err := t.Pane.Enter(ctx); err != nil && enters == 0 && r.kind == bell {
			return err // The next try finds the line there.
		} else if err != nil {
			return halt{Failed, unsent.reason + ": " + err.Error()}
		}
		if w.awaitProof(ctx, t, r, enterTime) == nil {
			return nil
		}
		look()
	}
	if isStaged() {
		return halt{Failed, "the line is in its input box, but Enter does not submit it"}
	}
	return w.awaitProof(ctx, t, r, proofTime-enterTime)
}
