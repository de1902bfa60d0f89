package wake

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/unit"
)

// Due lists the units that this machine should ring now.
func (w Waker) Due(tx *hub.Tx) ([]unit.Unit, error) {
	units, err := unit.Due(tx)
	return slices.DeleteFunc(units, func(u unit.Unit) bool {
		// A time far ahead is one from before the clock was set back.
		if wait := u.Due.Sub(tx.Now); wait > 0 && wait < budgetWindow {
			return true
		}
		if u.Kind == unit.Owner {
			return len(w.Config.Notify) == 0
		}
		return w.target(u).inReach() != nil
	}), err
}

// Background has a process of its own, which is no unit, run watch with these
// arguments.
func (w Waker) Background(args ...string) error {
	return proc.Detach(append(unit.Anonymous(), w.Hub.Variable(), "TMUX_PANE=", "HERDR_PANE_ID="), append([]string{"watch"}, args...)...)
}

// Sweep records the units that have died, and rings those that are due.
func (w Waker) Sweep(ctx context.Context, report func(Outcome)) error {
	var due []unit.Unit
	err := w.Hub.WriteNoSync(ctx, func(tx *hub.Tx) error {
		lapsed, err := unit.Lapsed(tx)
		for _, u := range lapsed {
			err = cmp.Or(err, Record(tx, &u, unit.Exited, ""), unit.Save(tx, &u))
		}
		if err != nil {
			return err
		}
		if err := reportObstacles(tx); err != nil {
			return err
		}
		due, err = w.Due(tx)
		return err
	})
	var bells sync.WaitGroup
	var reporting sync.Mutex
	for _, u := range due {
		bells.Go(func() {
			o := Outcome{To: u.Handle, Status: Skipped, Reason: "notify was run"}
			if u.Kind != unit.Owner {
				o = outcome(u, w.deliver(ctx, u, ring{unit: u.ID, kind: bell, since: u.Due}))
			} else if err := w.notifyOwner(ctx, u); err != nil {
				o = outcome(u, halt{status: Failed, reason: err.Error()})
			}
			reporting.Lock()
			defer reporting.Unlock()
			report(o)
		})
	}
	bells.Wait()
	return err
}

// Charge is a unit whose screen a watcher also keeps an eye on, and with which it ends.
type Charge struct {
	ID        unit.ID
	UntilRung bool // It ends sooner, once the unit has no doorbell waiting.
}

// Watch sweeps whenever there is something to do, until ctx ends.
func (w Waker) Watch(ctx context.Context, only Charge, report func(Outcome)) error {
	release := func() {}
	if only.UntilRung {
		var first bool
		if release, first = w.claimWatch(ctx, only.ID); !first {
			return nil
		}
	}
	defer release()
	var watched unit.Unit
	for incarnation := 0; ; incarnation = watched.Incarnation {
		if err := w.Sweep(ctx, report); err != nil && !fault.Is(err, fault.Unconfirmed) {
			return err
		}
		if only.ID != 0 {
			var err error
			watched, err = w.get(ctx, only.ID)
			if err == nil && (!watched.Live() || incarnation != 0 && incarnation != watched.Incarnation || only.UntilRung && w.isSettled(ctx, watched)) {
				release()
				return w.Sweep(ctx, report)
			}
			w.Observe(ctx, []unit.Unit{watched})
		}
		// A process's end and a retry's time come with no change to the hub.
		round, cancel := context.WithTimeout(ctx, retryAfter)
		err := w.Hub.Wait(round, func(tx *hub.Tx) (bool, error) {
			due, err := w.Due(tx)
			return len(due) > 0, err
		})
		if err != nil {
			<-round.Done()
		}
		cancel()
		if ctx.Err() != nil || err != nil && !errors.Is(err, context.DeadlineExceeded) && !fault.Is(err, fault.Unconfirmed) {
			return cmp.Or(context.Cause(ctx), err)
		}
		time.Sleep(20 * time.Millisecond) // A sender on this machine rings for itself.
	}
}

// claimWatch reports whether no other process is seeing a unit's doorbell through. It
// waits a moment, in case one is just leaving.
func (w Waker) claimWatch(ctx context.Context, id unit.ID) (release func(), first bool) {
	dir := filepath.Join(config.DataDir(), "watchers")
	_ = os.MkdirAll(dir, 0o700) // Without the lock there is only a watcher too many.
	lock := flock.New(filepath.Join(dir, fmt.Sprintf("%.8x-%d", sha256.Sum256([]byte(w.Hub.String())), id)))
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	_, err := lock.TryLockContext(ctx, 50*time.Millisecond)
	return func() { _ = lock.Unlock() }, !errors.Is(err, context.DeadlineExceeded)
}

// isSettled reports whether a unit has no doorbell waiting, on its way or still to be reported.
func (w Waker) isSettled(ctx context.Context, u unit.Unit) bool {
	if u.Due != 0 && w.target(u).inReach() == nil {
		return false
	}
	open := true // What cannot be read is not settled.
	_ = w.Hub.Read(ctx, func(tx *hub.Tx) error {
		return tx.Row(`SELECT EXISTS (SELECT 1 FROM ring WHERE unit = $1 AND token IN ('offer', 'obstacle') AND taken = 0)`, u.ID).Scan(&open)
	})
	return !open
}

// Wait returns once none of the units is starting or busy.
func (w Waker) Wait(ctx context.Context, names []string) (units []unit.Unit, err error) {
	if err := w.Caller.Known(); err != nil {
		return nil, err
	}
	err = w.Hub.Read(context.WithoutCancel(ctx), func(tx *hub.Tx) error {
		for _, name := range names {
			named, err := w.Caller.Expand(tx, name)
			if units = append(units, named...); err != nil {
				return err
			}
		}
		return nil
	})
	working := func(u unit.Unit) bool {
		return slices.Contains([]unit.State{unit.Starting, unit.Busy, unit.Unknown}, u.State())
	}
	for err == nil {
		if w.Observe(context.WithoutCancel(ctx), units); !slices.ContainsFunc(units, working) {
			return units, nil
		}
		if ctx.Err() != nil {
			return units, fault.New(fault.TimedOut, "not all of them finished in time").WithHint("run the command again to go on waiting")
		}
		round, cancel := context.WithTimeout(ctx, time.Second)
		err = w.Hub.Wait(round, func(tx *hub.Tx) (_ bool, err error) {
			for i := 0; i < len(units) && err == nil; i++ {
				units[i], err = unit.Get(tx, units[i].ID)
			}
			return !slices.ContainsFunc(units, working), err
		})
		if cancel(); errors.Is(err, context.DeadlineExceeded) {
			err = nil
		}
	}
	return nil, err
}
