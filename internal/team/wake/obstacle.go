package wake

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

// reportAfter is how long mail may wait on an obstacle before someone is told.
const reportAfter = 30 * time.Second

// obstacle is a reason why a unit's mail waits that will not clear by itself. It lasts,
// whatever its reason becomes, until mail gets through, and is reported once.
type obstacle struct{ Reason, Fix string }

// noteObstacle records what stopped a doorbell. A reason with no fix clears by itself.
func noteObstacle(tx *hub.Tx, id unit.ID, h halt) error {
	if h.fix == "" {
		return forgetUnreported(tx, id)
	}
	fingerprint := ""
	if h.changing != "" { // The hub is no place for the text itself.
		fingerprint = fmt.Sprintf("%.8x", sha256.Sum256([]byte(h.changing)))
	}
	// It is kept among the unit's wake-ups. made is when it began, or when the fingerprint
	// in caller last changed, and taken is when it was reported.
	return tx.Exec(`INSERT INTO ring (unit, token, kind, caller, words, ringer, made, ended, taken)
		VALUES ($1, 'obstacle', 'obstacle', $2, $3, '', $4, $4, 0)
		ON CONFLICT (unit, token) DO UPDATE SET words = excluded.words, caller = excluded.caller,
			made = CASE WHEN ring.caller = excluded.caller THEN ring.made ELSE excluded.made END`,
		id, fingerprint, text.JSON(obstacle{h.reason, h.fix}), tx.Now)
}

func forgetUnreported(tx *hub.Tx, id unit.ID) error {
	return tx.Exec(`DELETE FROM ring WHERE unit = $1 AND token = 'obstacle' AND taken = 0`, id)
}

func clearObstacle(tx *hub.Tx, id unit.ID) error {
	return tx.Exec(`DELETE FROM ring WHERE unit = $1 AND token = 'obstacle'`, id)
}

// storedObstacle is the last one that a unit met, if it still has one.
func storedObstacle(tx *hub.Tx, id unit.ID) (h halt, found bool, err error) {
	var stored string
	found, err = hub.Found(tx.Row(`SELECT words FROM ring WHERE unit = $1 AND token = 'obstacle'`, id).Scan(&stored))
	o := obstacle{Reason: errNoProof.reason, Fix: errNoProof.fix}
	_ = json.Unmarshal([]byte(stored), &o) // A damaged row is still reported.
	return halt{status: Deferred, reason: text.Line(o.Reason, 600), fix: text.Line(o.Fix, 600)}, found, err
}

// reportObstacles tells of each that has lasted long enough.
func reportObstacles(tx *hub.Tx) error {
	ids, err := hub.All(tx, hub.Value[unit.ID], `SELECT unit FROM ring WHERE token = 'obstacle' AND taken = 0 AND made <= $1
		AND unit IN (SELECT id FROM unit WHERE tenure = 'held')`, tx.Now.Add(-reportAfter))
	if err != nil {
		return err
	}
	for _, id := range ids {
		if err := reportObstacle(tx, id); err != nil {
			return err
		}
	}
	return nil
}

func reportObstacle(tx *hub.Tx, id unit.ID) error {
	u, err := unit.Get(tx, id)
	if err != nil {
		return err
	}
	h, stands, err := standingObstacle(tx, u)
	if err != nil {
		return err
	}
	if !stands {
		return forgetUnreported(tx, id)
	}
	if err := tx.Exec(`UPDATE ring SET taken = $2 WHERE unit = $1 AND token = 'obstacle'`, id, tx.Now); err != nil {
		return err
	}
	return mail.TellUnwakeable(tx, u, h.reason, h.fixFor(u))
}

// standingObstacle is a unit's obstacle, unless its mail has been dealt with in some other way.
func standingObstacle(tx *hub.Tx, u unit.Unit) (h halt, stands bool, err error) {
	h, found, err := storedObstacle(tx, u.ID)
	if !found {
		return h, false, err
	}
	waiting, err := WaitingFor(tx, u, "")
	return h, u.Live() && waiting.Rings(), err
}
