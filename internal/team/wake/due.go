package wake

import (
	"context"
	"time"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
)

// This file is what the supervisor asks of this package.

// CanWake reports whether this machine is the one to act on u's wake-up. For an owner,
// acting is running the notify command.
func (s *Service) CanWake(u unit.Unit) bool {
	if u.Kind == unit.Owner {
		return len(s.Config.Notify) > 0
	}
	return !s.target(u).checkReachable().stops()
}

// TimeUntilDue is how long it is until u's wake-up, or zero if that is due now.
func TimeUntilDue(u unit.Unit, now hub.Time) time.Duration {
	wait := u.WakeAt.Sub(now)
	if wait >= budgetWindow && u.Recorded() != unit.Limited { // Nothing else is put off so far: the clock has been set back.
		return 0
	}
	return max(wait, 0)
}

// WakeDue acts on a wake-up that is due.
func (s *Service) WakeDue(ctx context.Context, u unit.Unit) Outcome {
	if u.Kind != unit.Owner {
		return s.deliver(ctx, u, attempt{unit: u.ID, kind: forMail, mailAt: u.WakeAt}).outcomeFor(u)
	}
	if err := s.notifyOwner(ctx, u); err != nil {
		return result{status: Failed, reason: err.Error()}.outcomeFor(u)
	}
	return skipped("notify was run").outcomeFor(u)
}

// FollowUps are the wake-ups whose end has not been seen yet.
type FollowUps struct {
	// Offered are the units whose last hook said something that their model may not have had.
	Offered []unit.ID
	// Obstructed are the units with an obstacle that has not been reported.
	Obstructed []unit.ID
	// Overdue are those of them whose obstacle has lasted long enough to be reported.
	Overdue []unit.ID
}

// LoadFollowUps lists them, for every machine.
func LoadFollowUps(tx *hub.Tx) (FollowUps, error) {
	offered, err := unitsWithOffers(tx)
	if err != nil {
		return FollowUps{}, err
	}
	obstacles, err := unreportedObstacles(tx)
	if err != nil {
		return FollowUps{}, err
	}
	followUps := FollowUps{Offered: offered}
	for _, o := range obstacles {
		followUps.Obstructed = append(followUps.Obstructed, o.unit)
		if tx.Now.Sub(o.since) >= reportAfter {
			followUps.Overdue = append(followUps.Overdue, o.unit)
		}
	}
	return followUps, nil
}

// HasScreen reports whether u's screen can be read from here.
func (s *Service) HasScreen(u unit.Unit) bool { return s.target(u).hasScreen() }
