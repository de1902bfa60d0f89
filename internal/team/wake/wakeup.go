package wake

import (
	"context"
	"slices"
	"time"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/unit"
)

// This file keeps the wakeup table. An attempt's row holds its one-time id. Until the
// attempt ends, the row is also a lease on the unit, so that two processes never type at
// once. After that it counts against the budget.

const (
	// leaseWait bounds the wait for a unit that another process is writing to.
	leaseWait = 30 * time.Second
	// maxLease is when a lease runs out, if its process can be proved neither running nor gone.
	maxLease = launchTimeout + leaseWait
	// leaseRetry is the time between two tries at the lease.
	leaseRetry = 10 * time.Millisecond
	// rowRetention is how long a row is kept.
	rowRetention = time.Hour
)

// insert stores the attempt. ended is zero for one that takes the lease.
func (a attempt) insert(tx *hub.Tx, ended hub.Time) error {
	if err := tx.Exec(`DELETE FROM wakeup WHERE unit = $1 AND made < $2`, a.unit, tx.Now.Add(-rowRetention)); err != nil {
		return err
	}
	return tx.Exec(`INSERT INTO wakeup (unit, token, kind, caller, words, process, made, ended, taken)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, 0)`, a.unit, a.token, a.kind, a.caller, a.words, proc.Self(), tx.Now, ended)
}

var leasedByAnother = tryLater("another process is writing to it")

// lease waits until nobody else is writing to the unit, and then stores the attempt with a
// new token. It returns the unit as it then stands.
func (s *Service) lease(ctx context.Context, a *attempt) (unit.Unit, result, error) {
	deadline := s.clock.now().Add(leaseWait)
	for {
		var u unit.Unit
		var r result
		err := s.Hub.WriteNoSync(ctx, func(tx *hub.Tx) (err error) {
			u, r, err = a.tryLease(tx)
			return err
		})
		if err != nil || r != leasedByAnother {
			return u, r, err
		}
		if s.clock.now().After(deadline) || !s.clock.sleep(ctx, leaseRetry) {
			return u, r, nil
		}
	}
}

func (a *attempt) tryLease(tx *hub.Tx) (unit.Unit, result, error) {
	holders, err := hub.All(tx, hub.Value[proc.ID], `SELECT process FROM wakeup WHERE unit = $1 AND ended = 0 AND made > $2`,
		a.unit, tx.Now.Add(-maxLease))
	if err != nil {
		return unit.Unit{}, proceed, err
	}
	if slices.ContainsFunc(holders, func(holder proc.ID) bool { return holder.Liveness() != proc.Gone }) {
		return unit.Unit{}, leasedByAnother, nil
	}
	u, err := unit.Load(tx, a.unit)
	if err != nil {
		return unit.Unit{}, proceed, err
	}
	if a.kind == forMail {
		a.hooked = u.Hooked
		a.carriesOn = u.Recorded() == unit.Limited
		if r, err := admit(tx, u, a.mailAt); err != nil || r.stops() {
			return u, r, err
		}
	}
	a.token = newToken()
	return u, proceed, a.insert(tx, 0)
}

// release ends the lease. The row of a line that was sent stays, for the budget and for a
// proof that comes late.
func (a attempt) release(tx *hub.Tx, status Status) error {
	switch status {
	case Taken:
		return tx.Exec(`UPDATE wakeup SET ended = $3, taken = $3 WHERE unit = $1 AND token = $2`, a.unit, a.token, tx.Now)
	case Failed:
		return tx.Exec(`UPDATE wakeup SET ended = $3 WHERE unit = $1 AND token = $2`, a.unit, a.token, tx.Now)
	}
	return tx.Exec(`DELETE FROM wakeup WHERE unit = $1 AND token = $2`, a.unit, a.token)
}

// reuseToken gives the attempt's row the token of an earlier attempt. The earlier row, if it is
// still there, gets a token that nobody knows.
func (a attempt) reuseToken(tx *hub.Tx, token string) error {
	const rename = `UPDATE wakeup SET token = $3 WHERE unit = $1 AND token = $2`
	if err := tx.Exec(rename, a.unit, token, newToken()); err != nil {
		return err
	}
	return tx.Exec(rename, a.unit, a.token, token)
}

// markTaken records that a unit's hook has seen a token, and gives that attempt. It gives
// the zero attempt for a token that is unknown or has been seen before.
func markTaken(tx *hub.Tx, id unit.ID, token string) (attempt, error) {
	a := attempt{unit: id, token: token}
	row := tx.Row(`SELECT kind, caller, words FROM wakeup WHERE unit = $1 AND token = $2 AND taken = 0`, id, token)
	found, err := hub.Found(row.Scan(&a.kind, &a.caller, &a.words))
	if err != nil || !found {
		return attempt{}, err
	}
	return a, tx.Exec(`UPDATE wakeup SET taken = $3 WHERE unit = $1 AND token = $2`, id, token, tx.Now)
}

// untakenLaunches lists a unit's first prompts that no hook has seen.
func untakenLaunches(tx *hub.Tx, id unit.ID) ([]attempt, error) {
	scan := func(row hub.Row) (attempt, error) {
		a := attempt{unit: id, kind: forLaunch}
		err := row.Scan(&a.token, &a.words)
		return a, err
	}
	return hub.All(tx, scan, `SELECT token, words FROM wakeup WHERE unit = $1 AND kind = $2 AND taken = 0`, id, forLaunch)
}

// seenByHook reports whether the unit's hook has marked the attempt as taken.
func (s *Service) seenByHook(ctx context.Context, a attempt) bool {
	var seen bool
	err := s.Hub.Read(ctx, func(tx *hub.Tx) error {
		return tx.Row(`SELECT taken <> 0 FROM wakeup WHERE unit = $1 AND token = $2`, a.unit, a.token).Scan(&seen)
	})
	return err == nil && seen // What cannot be read is no proof.
}

// lastWokenForMail is when a unit last took a wake-up for mail, or zero.
func lastWokenForMail(tx *hub.Tx, id unit.ID) (hub.Time, error) {
	return hub.Value[hub.Time](tx.Row(`SELECT coalesce(max(taken), 0) FROM wakeup WHERE unit = $1 AND kind = $2`, id, forMail))
}

// WokenSince reports whether a unit has been woken after a time, or has an order waiting.
func WokenSince(tx *hub.Tx, id unit.ID, t hub.Time) (bool, error) {
	return hub.Value[bool](tx.Row(`SELECT EXISTS (SELECT 1 FROM wakeup WHERE unit = $1 AND made > $2)
		OR EXISTS (SELECT 1 FROM queued_order WHERE unit = $1)`, id, t))
}
