package supervisor

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/spawn"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/usage"
	"github.com/parley/parley/internal/team/wake"
)

const (
	// observeEvery is the time between two looks at a unit whose hooks may miss something.
	observeEvery = 3 * time.Second
	// retryEvery is the least time between two tries at a job that did not succeed.
	retryEvery = time.Second
)

// survey is what one round found.
type survey struct {
	// units are the active ones, on any machine.
	units []unit.Unit
	// watched are those that this machine's supervisor has to stay for.
	watched map[unit.ID]bool
	// awaitingMail are those whose mail has yet to be seen through.
	awaitingMail map[unit.ID]bool
	// hasNotifications is set if the notifier has work.
	hasNotifications bool
	untilNextDue     time.Duration
}

func (found survey) hasWork() bool { return len(found.watched) > 0 || found.hasNotifications }

// snapshot is what a round reads from the hub.
type snapshot struct {
	now       hub.Time
	units     []unit.Unit
	followUps wake.FollowUps
}

// round reads the hub, and starts a job for each thing that is to be done.
func (s *Supervisor) round(ctx context.Context) (survey, error) {
	snap, err := s.read(ctx)
	if err != nil {
		return survey{}, err
	}
	if len(snap.followUps.Overdue) > 0 {
		if err := s.Hub.WriteNoSync(ctx, wake.ReportObstacles); err != nil {
			return survey{}, err
		}
		snap, err = s.read(ctx)
		if err != nil {
			return survey{}, err
		}
	}

	s.startLookingForOverlaps(ctx, snap.units)
	services := s.Services()
	found := survey{units: snap.units, watched: map[unit.ID]bool{}, awaitingMail: map[unit.ID]bool{}, untilNextDue: tick}
	for _, u := range snap.units {
		if spawn.NeedsReconciling(u) {
			found.watched[u.ID] = true
			s.startReconciling(ctx, services.Spawn, u)
			continue
		}
		found.awaitingMail[u.ID] = snap.isAwaitingMail(u, services.Wake)
		isWatched := found.awaitingMail[u.ID] || isOursToWatch(u)
		if isWatched || isAtDialogHere(u) {
			s.startObserving(ctx, services.Wake, u)
		}
		if !isWatched {
			continue
		}
		found.watched[u.ID] = true
		if !wantsWakeUp(u, services.Wake) {
			continue
		}
		if wait := wake.TimeUntilDue(u, snap.now); wait > 0 {
			found.untilNextDue = min(found.untilNextDue, wait)
		} else {
			s.startWaking(ctx, services.Wake, u)
		}
	}
	found.hasNotifications = s.notifierHasWork(ctx)
	return found, nil
}

func (s *Supervisor) read(ctx context.Context) (snapshot, error) {
	var snap snapshot
	err := s.Hub.Read(ctx, func(tx *hub.Tx) (err error) {
		snap.now = tx.Now
		snap.units, err = unit.Active(tx, s.awaited)
		if err != nil {
			return err
		}
		snap.followUps, err = wake.LoadFollowUps(tx)
		return err
	})
	return snap, err
}

// isAwaitingMail reports whether this machine still has to wake u, to see that its model had
// its mail, or to report why it cannot be woken.
func (snap snapshot) isAwaitingMail(u unit.Unit, waker *wake.Service) bool {
	// Only the screen shows a turn that was interrupted while it carried the mail.
	mayBeInterrupted := slices.Contains(snap.followUps.Offered, u.ID) && waker.HasScreen(u)
	isObstructed := slices.Contains(snap.followUps.Obstructed, u.ID) && !u.Elsewhere()
	return wantsWakeUp(u, waker) || mayBeInterrupted || isObstructed
}

func wantsWakeUp(u unit.Unit, waker *wake.Service) bool { return u.WakeAt != 0 && waker.CanWake(u) }

// isAtDialogHere holds for a root too, whose dialog is an item and may close with no hook.
func isAtDialogHere(u unit.Unit) bool { return u.State() == unit.Blocked && !u.Elsewhere() }

// isOursToWatch reports whether u is a child whose end has to be noticed from here, or has
// an operation that would have to be recovered from here.
func isOursToWatch(u unit.Unit) bool {
	if u.Operator != "" {
		return u.Operator.Liveness() != proc.Unknown
	}
	isUnfinished := u.HoldsHandle() || u.Pending == unit.Reaping
	return u.IsWatched() && isUnfinished && u.Liveness() != proc.Unknown
}

// IsNeeded reports whether there is a child to watch, or a wake-up to make, on this machine.
func IsNeeded(tx *hub.Tx, waker *wake.Service) (bool, error) {
	var units []unit.Unit
	err := tx.Batch(unit.SupervisedQuery(&units))
	return AnyNeedsIt(units, waker), err
}

// AnyNeedsIt is IsNeeded for a caller that has already read some units.
func AnyNeedsIt(units []unit.Unit, waker *wake.Service) bool {
	return slices.ContainsFunc(units, func(u unit.Unit) bool {
		return isOursToWatch(u) || wantsWakeUp(u, waker) || u.IsChild() && spawn.NeedsReconciling(u)
	})
}

func (s *Supervisor) startReconciling(ctx context.Context, spawner *spawn.Service, u unit.Unit) {
	s.jobs.start(jobKey{unit: u.ID, task: "reconcile"}, func() jobResult {
		if err := spawner.Reconcile(ctx, u); err != nil {
			return jobResult{err: fmt.Errorf("%s: %w", u.Handle, err), rest: observeEvery}
		}
		return jobResult{}
	})
}

func (s *Supervisor) startObserving(ctx context.Context, waker *wake.Service, u unit.Unit) {
	isBeingLaunched := u.Operator != ""
	if isBeingLaunched || !waker.MayChangeUnseen(u) {
		return
	}
	s.jobs.start(jobKey{unit: u.ID, task: "observe", since: u.Since()}, func() jobResult {
		waker.Observe(ctx, []unit.Unit{u})
		if err := usage.Refresh(ctx, s.Hub, u); err != nil {
			return jobResult{err: fmt.Errorf("%s: %w", u.Handle, err), rest: observeEvery}
		}
		if u.Recorded() == unit.Paused { // Its parent may be waiting to hear.
			return jobResult{rest: retryEvery}
		}
		return jobResult{rest: observeEvery}
	})
}

func (s *Supervisor) startWaking(ctx context.Context, waker *wake.Service, u unit.Unit) {
	s.jobs.start(jobKey{unit: u.ID, task: "wake", since: u.WakeAt}, func() jobResult {
		// The hub says when to try again. The rest matters only if that could not be stored.
		return jobResult{outcome: waker.WakeDue(ctx, u), rest: retryEvery}
	})
}
