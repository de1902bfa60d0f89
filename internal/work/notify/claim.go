package notify

import (
	"time"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/proc"
)

// leaseTime is how long a machine that has gone quiet keeps an item that it has not delivered.
const leaseTime = 2 * time.Minute

// claim says which machine tells the person of an item. That is all that the hub holds of a
// notification, so a false row can at worst silence one, as acking its mail would.
type claim struct {
	machine string
	// until is the end of the lease, or zero once the person has been told.
	until hub.Time
}

// claims are one audience's, by item.
type claims map[string]claim

func (c claim) isFinal() bool { return c.machine != "" && c.until == 0 }

func (c claim) isAnothers(now time.Time) bool {
	return c.machine != "" && c.machine != thisMachine() && (c.isFinal() || c.until.UTC().After(now))
}

func thisMachine() string { return "m:" + proc.MachineID() }

func readClaims(tx *hub.Tx, audience string) (claims, error) {
	found := claims{}
	err := tx.Each(func(row hub.Row) error {
		var item string
		var c claim
		err := row.Scan(&item, &c.machine, &c.until)
		found[item] = c
		return err
	}, `SELECT item, machine, lease_end FROM notification WHERE audience = $1`, audience)
	return found, err
}

// writeClaims stores changed claims. The zero claim deletes its row.
func writeClaims(tx *hub.Tx, audience string, changes claims) error {
	for item, c := range changes {
		var err error
		if c.machine == "" {
			err = tx.Exec(`DELETE FROM notification WHERE audience = $1 AND item = $2`, audience, item)
		} else {
			err = tx.Exec(`INSERT INTO notification (audience, item, machine, lease_end) VALUES ($1, $2, $3, $4)
				ON CONFLICT (audience, item) DO UPDATE SET machine = $3, lease_end = $4`, audience, item, c.machine, c.until)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// releaseClaims leaves this machine's items to the others.
func releaseClaims(tx *hub.Tx) error {
	return tx.Exec(`DELETE FROM notification WHERE machine = $1 AND audience <> $2`, thisMachine(), commandAudience)
}

// claimChanges gives the changes that make the hub agree with the ledger.
func (l *ledger) claimChanges(v view) claims {
	if v.claims == nil {
		return nil
	}
	changes := v.claims.ended(v)
	for _, e := range l.Entries {
		c := v.claims[e.Item]
		isOurs := c.machine == thisMachine()
		switch {
		case c.isAnothers(v.now), isOurs && c.isFinal():
		case e.isDelivered():
			changes[e.Item] = claim{machine: thisMachine()}
		case !isOurs || c.until.UTC().Sub(v.now) < leaseTime/2:
			changes[e.Item] = claim{machine: thisMachine(), until: hub.Time(v.now.Add(leaseTime).UnixMilli())}
		}
	}
	return changes
}

// ended gives the changes that delete the claims whose items have gone.
func (all claims) ended(v view) claims {
	changes := claims{}
	for id := range all {
		if _, stands := v.item(id); !stands {
			changes[id] = claim{}
		}
	}
	return changes
}
