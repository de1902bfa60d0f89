package wake

import (
	"context"
	"testing"
	"time"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/mux"
)

// fakeTurn shows one screen before the first key, and the next after each.
type fakeTurn struct {
	screens []harness.ScreenState
	// clock, if set, makes the progress move.
	clock   *fakeClock
	presses int
	// endsAt, if set, is when the screen becomes ready by itself.
	endsAt time.Time
}

func (f *fakeTurn) look(context.Context) view {
	if !f.endsAt.IsZero() && f.clock.now().After(f.endsAt) {
		return view{ScreenState: harness.ScreenState{Activity: harness.Ready}}
	}
	v := view{ScreenState: f.screens[min(f.presses, len(f.screens)-1)]}
	if f.clock != nil && v.Activity == harness.Working {
		v.Progress = f.clock.now().Format(time.TimeOnly)
	}
	return v
}

func (f *fakeTurn) press(context.Context, mux.Key) error {
	f.presses++
	return nil
}

func TestEscapeGoesOnlyIntoARunningTurn(t *testing.T) {
	ready := harness.ScreenState{Activity: harness.Ready}
	working := harness.ScreenState{Activity: harness.Working}
	asking := harness.ScreenState{Activity: harness.Working, AsksForEscape: true}
	drafting := harness.ScreenState{Activity: harness.Working, Input: "half a thought"}
	dialog := harness.ScreenState{Activity: harness.Dialog}
	for _, c := range []struct {
		name                    string
		screens                 []harness.ScreenState
		isFrozen, expectsDialog bool
		endsAfter               time.Duration
		presses                 int
		want                    Status
	}{
		{name: "one key", screens: []harness.ScreenState{working, ready}, presses: 1, want: Taken},
		{name: "vim, and a pair", screens: []harness.ScreenState{working, working, asking, ready}, presses: 3, want: Taken},
		{name: "the turn has ended", screens: []harness.ScreenState{ready}, want: Skipped},
		{name: "a draft", screens: []harness.ScreenState{drafting}, want: Deferred},
		{name: "a draft after the first key", screens: []harness.ScreenState{working, drafting}, presses: 1, want: Deferred},
		{name: "a passing draft", screens: []harness.ScreenState{working, drafting}, endsAfter: 2 * escapeGap, presses: 1, want: Taken},
		{name: "a dialog", screens: []harness.ScreenState{dialog}, want: Deferred},
		{name: "a dialog after the first key", screens: []harness.ScreenState{working, dialog}, presses: 1, want: Deferred},
		{name: "a dialog not yet drawn", screens: []harness.ScreenState{working}, expectsDialog: true, want: Deferred},
		{name: "an unknown screen", screens: []harness.ScreenState{{}}, want: Deferred},
		{name: "a frozen screen", screens: []harness.ScreenState{working}, isFrozen: true, presses: 1, want: Failed},
		{name: "a turn that goes on", screens: []harness.ScreenState{working}, presses: maxEscapes, want: Failed},
	} {
		t.Run(c.name, func(t *testing.T) {
			clock := &fakeClock{time: time.Now()}
			turn := &fakeTurn{screens: c.screens, clock: clock}
			if c.isFrozen {
				turn.clock = nil
			}
			if c.endsAfter != 0 {
				turn.endsAt = clock.now().Add(c.endsAfter)
			}
			keys := escapeKeys{terminal: turn, clock: clock, expectsDialog: func() bool { return c.expectsDialog }}
			r := keys.awaitTurn(t.Context())
			if !r.stops() {
				r = keys.stopTurn(t.Context())
			}
			if r.status != c.want || turn.presses != c.presses {
				t.Errorf("%s (%s) after %d keys, want %s after %d", r.status, r.reason, turn.presses, c.want, c.presses)
			}
		})
	}
}
