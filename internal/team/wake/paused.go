package wake

import (
	"context"
	"slices"
	"time"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
)

const (
	// minPause is how long a harness has to show that another Stop hook is continuing its turn.
	minPause = 500 * time.Millisecond
	// maxStopHookTime is when a sign of work, with no hook since the Stop, is taken to be
	// only text. Harnesses end a hook that runs for longer.
	maxStopHookTime = 10 * time.Minute
)

// checkPaused ends the pause of a unit that has nothing left to wait for. Its parent is
// then told that it did not report.
func (s *Service) checkPaused(ctx context.Context, t *target) {
	if !t.Process.Visible() { // Its own machine's supervisor decides.
		return
	}
	isWaiting, err := hub.ReadValue(ctx, s.Hub, func(tx *hub.Tx) (bool, error) { return s.hasSomethingToWaitFor(tx, t.Unit) })
	if err != nil || isWaiting {
		return
	}
	if rest := minPause - age(s.clock, t.Unit); rest > 0 && !s.clock.sleep(ctx, rest) {
		return
	}
	v := t.look(ctx)
	turnGoesOn := v.Activity == harness.Working && age(s.clock, t.Unit) < maxStopHookTime
	if !turnGoesOn && !s.observeLimit(ctx, t, v) {
		s.correctOrLog(ctx, t, unit.Input{Trigger: unit.WorkEnded})
	}
}

func (s *Service) hasSomethingToWaitFor(tx *hub.Tx, u unit.Unit) (bool, error) {
	if !u.OwesReport { // A background task has reported for it.
		return false, nil
	}
	if u.BackgroundTasks() > 0 {
		return true, nil
	}
	// A child that has just reported is no longer at work, and its parent not yet awake.
	if u.WakeAt != 0 {
		_, isStuck, err := loadObstacle(tx, u.ID)
		if err != nil || !isStuck && s.target(u).checkReachable() == proceed {
			return true, err
		}
	}
	children, err := unit.Children(tx, u.ID)
	return slices.ContainsFunc(children, isAtWork), err
}

func isAtWork(child unit.Unit) bool {
	if child.Kind == unit.OneShot {
		return true
	}
	isAboutToBeWoken := child.WakeAt != 0
	return child.OwesReport && (child.State() != unit.Idle || isAboutToBeWoken)
}
