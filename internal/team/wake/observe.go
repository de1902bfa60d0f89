package wake

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/logfile"
	"github.com/parley/parley/internal/team/lifecycle"
	"github.com/parley/parley/internal/team/unit"
)

const (
	// staleAfter is the age at which a state that no hook has ended is checked against the screen.
	staleAfter = 2 * time.Second
	// steadyTime is how long a screen must stay ready for that to count. A program may draw
	// itself so between two steps of a turn.
	steadyTime = 200 * time.Millisecond
	// maxLooks is how many screens are read at once.
	maxLooks = 8
)

// Observe brings the units' states up to date, in the hub and in the slice, where hooks may
// have left them wrong: some turns and dialogs end with no hook.
func (s *Service) Observe(ctx context.Context, units []unit.Unit) {
	captures := s.captureTogether(ctx, units)
	var looks errgroup.Group
	looks.SetLimit(maxLooks)
	for i, u := range units {
		if !s.needsLook(u) && u.Recorded() != unit.Blocked {
			continue
		}
		looks.Go(func() error {
			t := s.target(u)
			s.followDialogs(ctx, &t)
			s.checkAnswerable(ctx, t)
			if isBlockedUnseen(t.Unit) {
				s.checkBlockedUnseen(ctx, &t)
			}
			if s.needsLook(t.Unit) && t.Recorded() != unit.Paused && !t.isAsRecorded(captures) {
				s.observe(ctx, &t) // With no screen to go by, its recorded state stands.
			}
			if t.Recorded() == unit.Paused {
				s.checkPaused(ctx, &t)
			}
			units[i] = t.Unit
			return nil
		})
	}
	_ = looks.Wait() // None fails.
}

func (s *Service) needsLook(u unit.Unit) bool {
	return u.State() == unit.Paused || s.mayHaveHitLimit(u) || !u.Pane.IsZero() && s.inDoubt(target{Unit: u})
}

// MayChangeUnseen reports whether u could end a turn or meet a dialog with no hook to say
// so. The supervisor observes such a unit from time to time.
func (s *Service) MayChangeUnseen(u unit.Unit) bool {
	// A plain prompt has no dialogs, and its turns matter only to someone who asks.
	return (s.needsLook(u) || isBlockedUnseen(u)) && s.target(u).hasHooks()
}

// inDoubt reports whether the unit's state should be checked against its screen.
func (s *Service) inDoubt(t target) bool {
	isStale := age(s.clock, t.Unit) > staleAfter
	switch t.State() {
	case unit.Exited:
		return false
	case unit.Starting:
		noLaunchIsRunning := t.leased && t.Hooked && isStale
		return noLaunchIsRunning || age(s.clock, t.Unit) > launchTimeout
	case unit.Idle, unit.Paused:
		return !t.Hooked
	case unit.Limited:
		return t.IsRetrying() && isStale
	}
	return !t.Hooked || isStale
}

// observe looks at a unit's screen and, if its state is in doubt, records what that shows.
func (s *Service) observe(ctx context.Context, t *target) view {
	v := t.look(ctx)
	if !s.inDoubt(*t) {
		return v
	}
	if v.Activity == harness.Ready && t.Recorded() != unit.Idle && t.hasHooks() {
		first := v
		moved := waitFor(ctx, s.clock, steadyTime, func() bool {
			v = t.look(ctx)
			return v.Activity != harness.Ready || v.Conversation != first.Conversation
		})
		if moved && v.Activity == harness.Ready { // An answer may stream with no other sign.
			return v
		}
	}
	if s.observeLimit(ctx, t, v) || !v.corrects(t.Unit) || s.mayYetDrawDialog(*t, v) {
		return v
	}
	if err := s.correct(ctx, t, v.input()); err != nil {
		v.problem = failure(err)
	}
	return v
}

// input is what the screen says has happened to the unit.
func (v view) input() unit.Input {
	switch v.Activity {
	case harness.Ready:
		return unit.Input{Trigger: unit.SeenIdle}
	case harness.Working:
		return unit.Input{Trigger: unit.TurnBegan}
	case harness.Dialog:
		return unit.Input{Trigger: unit.DialogOpened, Text: v.Input}
	}
	return unit.Input{Trigger: unit.LostTrack}
}

// correct records what a look has shown, unless a hook has changed the unit's state since t
// was read. Either way it brings t up to date.
func (s *Service) correct(ctx context.Context, t *target, seen unit.Input) error {
	var now unit.Unit
	var isUnchanged bool
	err := s.Hub.WriteNoSync(ctx, func(tx *hub.Tx) (err error) {
		now, err = unit.Load(tx, t.ID)
		if err != nil {
			return err
		}
		isUnchanged = now.Since() == t.Since() && now.Recorded() == t.Recorded()
		if seen.Trigger == unit.WorkEnded { // Mail that has come since is more work.
			isUnchanged = isUnchanged && now.WakeAt == t.WakeAt
		}
		if !isUnchanged {
			return nil
		}
		if seen.Trigger == unit.SeenIdle && now.Hooked {
			if err := ResolveOffer(tx, &now, harness.Call{Moment: harness.Idle}); err != nil {
				return err
			}
		}
		return lifecycle.Apply(tx, &now, seen)
	})
	if err != nil {
		return err
	}
	t.Unit = now
	if !isUnchanged {
		return nil
	}
	s.Log.Info("observed", logfile.Unit(now.ID, now.Handle), "trigger", seen.Trigger, "state", now.Recorded())
	if seen.Trigger == unit.DialogOpened {
		s.NotifyBlocked(ctx, now)
	}
	if now.IsChild() || now.Recorded() == unit.Limited {
		s.Supervise() // Its parent may have a notice to be woken for, or it a limit to be woken after.
	}
	return nil
}

// correctOrLog is correct for a caller whose own result stands either way.
func (s *Service) correctOrLog(ctx context.Context, t *target, seen unit.Input) {
	if err := s.correct(ctx, t, seen); err != nil {
		s.Log.Warn("cannot record what a screen shows", logfile.Unit(t.ID, t.Handle), "error", err)
	}
}
