package wake

import (
	"context"
	"time"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/logfile"
	"github.com/parley/parley/internal/team/lifecycle"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/usage"
)

// recheckRetrying is how far the wake-up of a unit that is retrying is put off, each time that it comes due.
const recheckRetrying = time.Minute

// waitsOutLimit reports whether u has nothing to do until it is woken at the end of its limit.
func waitsOutLimit(u unit.Unit) bool { return u.Recorded() == unit.Limited && !u.IsRetrying() }

func isLimited(u unit.Unit) result { return tryLater("it is " + u.DescribeLimit()) }

// admitLimited says why a limited unit should not be woken yet, and then puts off its wake-up.
func admitLimited(tx *hub.Tx, u unit.Unit) (result, error) {
	due := u.CarriesOnAt()
	if u.IsRetrying() {
		due = tx.Now.Add(recheckRetrying)
	}
	if due <= tx.Now {
		return proceed, nil
	}
	return isLimited(u), unit.PostponeWake(tx, u.ID, due)
}

// mayHaveHitLimit reports whether a limit could have ended u's turn with no hook to say so.
func (s *Service) mayHaveHitLimit(u unit.Unit) bool {
	isInTurn := u.Recorded() == unit.Busy || u.IsRetrying()
	return u.Hooked && isInTurn && u.Process.Visible() && age(s.clock, u) > staleAfter
}

// observeLimit records what a look and the transcript show of a limit, and reports whether that
// settles the unit's state. The transcript is read second, since a harness writes there before it draws.
func (s *Service) observeLimit(ctx context.Context, t *target, v view) (isSettled bool) {
	if !t.Hooked {
		return false
	}
	seen := s.limitInput(ctx, *t, v)
	if seen.Trigger == "" {
		// Between two tries, the screen looks like any other turn's.
		return t.IsRetrying() && v.Activity == harness.Working
	}
	isKnown := seen.Trigger == unit.LimitRetried && t.IsRetrying()
	if !isKnown && lifecycle.Changes(t.Unit, seen) {
		s.correctOrLog(ctx, t, seen)
	}
	return true
}

func (s *Service) limitInput(ctx context.Context, t target, v view) unit.Input {
	switch {
	case t.Recorded() == unit.Starting: // The transcript's last turn is from before a resume.
		return unit.Input{}
	case t.Recorded() == unit.Blocked: // If the dialog is a limit's, it has outlasted the limit.
		return unit.Input{}
	case v.Limit.Hit:
		return unit.LimitInput(v.Limit)
	case v.Activity == harness.Working && !t.IsRetrying():
		return unit.Input{}
	}
	outcome, err := usage.LastOutcome(ctx, s.Hub, t.Unit)
	if err != nil {
		s.Log.Warn("cannot find a unit's transcript", logfile.Unit(t.ID, t.Handle), "error", err)
	}
	switch {
	case outcome.Limit.Hit && v.Activity != harness.Working:
		return unit.LimitInput(outcome.Limit)
	case outcome.Answered && t.IsRetrying() && outcome.At.After(t.Since().UTC()):
		return unit.Input{Trigger: unit.TurnBegan}
	}
	return unit.Input{}
}

// requireLimitOver says why a limited unit cannot take this line. parley answers no dialog, so
// one that is still open at the end of a limit is handed to a person.
func (s *Service) requireLimitOver(ctx context.Context, t *target, a attempt, v view) result {
	switch {
	case t.Recorded() != unit.Limited:
		return proceed
	case t.IsRetrying(), a.kind == forMail && !a.carriesOn:
		return isLimited(t.Unit)
	case a.carriesOn && v.Activity == harness.Dialog:
		s.correctOrLog(ctx, t, v.input())
	}
	return proceed
}
