package wake

import (
	"context"
	"time"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/team/unit"
)

// drawTimeout is how long a screen has to catch up with what the hooks have said.
const drawTimeout = 2 * time.Second

// routeFor chooses how to reach an idle unit, or says why it can take no line now.
//
// The harness's own channel needs nothing of the screen, so it is the route wherever it is
// quick. A slow channel is the route only when the screen is not recognised.
func (s *Service) routeFor(ctx context.Context, t *target, a attempt) (route, result) {
	if _, r := t.process(); r.stops() {
		return nil, r
	}
	var post harness.Post
	if a.kind != forClear { // A channel carries prompts, and runs no commands.
		post = t.post(a.line())
	}
	prefersKeys := post.IsZero() || post.Delay > 0

	v := s.observe(ctx, t)
	if prefersKeys && v.isReadable() && t.Hooked && t.Recorded().AtPrompt() {
		v = s.awaitRedraw(ctx, t, v)
	}
	if r := s.requireLimitOver(ctx, t, a, v); r.stops() {
		return nil, r
	}
	if s.seemsInterrupted(ctx, *t, v) {
		reason := "it is busy or was interrupted, and " + noInputBox.reason
		return nil, result{status: Queued, reason: reason, fix: lookAtPane, blockingText: v.Conversation}
	}
	if r := t.requireIdle(v); r.stops() {
		return nil, r
	}

	// A harness that is slow to name a new session would post to the old one.
	sessionIsStale := t.harness.Hooks.StartsAtFirstPrompt && v.Fresh
	keysWillDo := prefersKeys && v.Activity != harness.Unrecognised
	if post.IsZero() || sessionIsStale || keysWillDo {
		return s.keysTo(*t, v), v.problem
	}
	// What the session's settings would hold or refuse is not typed in instead.
	return s.channelTo(*t, post), t.refusal()
}

// awaitRedraw gives the screen time to show that a turn has ended, since the hook that says
// so runs first. A sign of work that never moves in that time is only text.
func (s *Service) awaitRedraw(ctx context.Context, t *target, v view) view {
	if rest := t.harness.TUI.TurnEndDelay - age(s.clock, t.Unit); rest > 0 {
		s.clock.sleep(ctx, rest)
		v = t.look(ctx)
	}
	firstProgress := v.Progress
	moved := false
	redrawn := waitFor(ctx, s.clock, drawTimeout, func() bool {
		if !v.isReadable() || v.Activity == harness.Ready || v.Activity == harness.Dialog {
			return true
		}
		v = t.look(ctx)
		moved = moved || v.Progress != firstProgress
		return false
	})
	if redrawn || v.Activity != harness.Working {
		return v
	}
	if !moved {
		t.staticProgress = v.Progress
		v.Activity = harness.Ready
	}
	now, err := s.load(ctx, t.ID) // Another turn may have begun.
	if err != nil {
		return view{problem: failure(err)}
	}
	t.Unit = now
	return v
}

// seemsInterrupted reports whether a unit that is busy by its hooks shows a screen that is
// not recognised and does not move. A turn that is interrupted may end with no hook.
func (s *Service) seemsInterrupted(ctx context.Context, t target, first view) bool {
	busyForAWhile := t.Hooked && t.Recorded() == unit.Busy && s.inDoubt(t)
	if !busyForAWhile || !first.isReadable() || first.Activity != harness.Unrecognised {
		return false
	}
	moved := waitFor(ctx, s.clock, drawTimeout, func() bool { return t.look(ctx) != first })
	return !moved
}

// requireIdle says why the unit can take no line now, by any route.
func (t target) requireIdle(v view) result {
	switch {
	case t.Recorded() == unit.Busy && t.Hooked:
		return isBusy
	case t.Recorded() == unit.Blocked:
		return atDialog
	case v.Activity == harness.Dialog: // No hook has told anyone of this one.
		return needsAnswer
	case t.Recorded() == unit.Starting:
		return tryLater("it is still starting")
	}
	return proceed
}
