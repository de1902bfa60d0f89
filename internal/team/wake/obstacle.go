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

const (
	// reportAfter is how long mail may wait on an obstacle before someone is told.
	reportAfter = 30 * time.Second
	// maxObstacleText bounds a stored reason or fix, in characters.
	maxObstacleText = 600
)

// obstacle is a reason why a unit's mail waits that will not clear by itself. It lasts,
// whatever its reason becomes, until mail gets through, and it is reported once.
type obstacle struct {
	unit unit.ID
	// since is when it began, or when what is in the way last changed.
	since hub.Time
	// notice is the message that reported it, if that has been sent and is known.
	notice mail.ID
	// cause holds the reason and the fix.
	cause result
}

// obstacleCause is the JSON in the cause column.
type obstacleCause struct {
	Reason string
	Fix    string
}

// recordObstacle records what stopped a wake-up for mail. A reason with no fix clears by itself.
func recordObstacle(tx *hub.Tx, id unit.ID, r result) error {
	if r.fix == "" {
		return forgetUnreportedObstacle(tx, id)
	}
	fingerprint := ""
	if r.blockingText != "" { // A person's draft does not belong in the hub.
		fingerprint = fmt.Sprintf("%.8x", sha256.Sum256([]byte(r.blockingText)))
	}
	return tx.Exec(`INSERT INTO obstacle (unit, cause, fingerprint, since, reported_at, notice) VALUES ($1, $2, $3, $4, 0, 0)
		ON CONFLICT (unit) DO UPDATE SET cause = excluded.cause, fingerprint = excluded.fingerprint,
			since = CASE WHEN obstacle.fingerprint = excluded.fingerprint THEN obstacle.since ELSE excluded.since END`,
		id, text.JSON(obstacleCause{Reason: r.reason, Fix: r.fix}), fingerprint, tx.Now)
}

func forgetUnreportedObstacle(tx *hub.Tx, id unit.ID) error {
	return tx.Exec(`DELETE FROM obstacle WHERE unit = $1 AND reported_at = 0`, id)
}

// clearObstacle is for a unit whose mail has got through. It withdraws the report.
func clearObstacle(tx *hub.Tx, id unit.ID) error {
	o, found, err := loadObstacle(tx, id)
	if !found {
		return err
	}
	if err := mail.Withdraw(tx, o.notice); err != nil {
		return err
	}
	return tx.Exec(`DELETE FROM obstacle WHERE unit = $1`, id)
}

func scanObstacle(row hub.Row) (obstacle, error) {
	var o obstacle
	var encoded string
	if err := row.Scan(&o.unit, &o.since, &o.notice, &encoded); err != nil {
		return obstacle{}, err
	}
	cause := obstacleCause{Reason: noProof.reason, Fix: noProof.fix}
	_ = json.Unmarshal([]byte(encoded), &cause) // A damaged row is still reported.
	o.cause = result{status: Deferred, reason: text.Line(cause.Reason, maxObstacleText), fix: text.Line(cause.Fix, maxObstacleText)}
	return o, nil
}

const selectObstacles = `SELECT unit, since, notice, cause FROM obstacle`

func loadObstacle(tx *hub.Tx, id unit.ID) (o obstacle, found bool, err error) {
	o, err = scanObstacle(tx.Row(selectObstacles+` WHERE unit = $1`, id))
	found, err = hub.Found(err)
	return o, found, err
}

func unreportedObstacles(tx *hub.Tx) ([]obstacle, error) {
	return hub.All(tx, scanObstacle, selectObstacles+` WHERE reported_at = 0`)
}

// currentObstacle is a unit's obstacle, unless its mail has been dealt with in some other way.
func currentObstacle(tx *hub.Tx, u unit.Unit) (o obstacle, stands bool, err error) {
	o, found, err := loadObstacle(tx, u.ID)
	if !found || !u.Live() {
		return obstacle{}, false, err
	}
	backlog, err := LoadBacklog(tx, u, "")
	if err != nil {
		return obstacle{}, false, err
	}
	return o, backlog.isWorthATurn() || waitsOutLimit(u), nil
}

// ReportObstacles tells each unit's parent, or the owners, of an obstacle that has lasted
// long enough.
func ReportObstacles(tx *hub.Tx) error {
	followUps, err := LoadFollowUps(tx)
	if err != nil {
		return err
	}
	for _, id := range followUps.Overdue {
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
	o, stands, err := currentObstacle(tx, u)
	if err != nil {
		return err
	}
	if !stands {
		return forgetUnreportedObstacle(tx, id)
	}
	notice, err := mail.Tell(tx, u, mail.Draft{
		Subject: u.Handle + " cannot be woken",
		Body:    "Its mail is waiting, because " + o.cause.reason + ".",
		Request: mail.Request{Notice: mail.Unwakeable},
	}.WithNext("To fix that, "+o.cause.fixFor(u)))
	if err != nil {
		return err
	}
	return tx.Exec(`UPDATE obstacle SET reported_at = $2, notice = $3 WHERE unit = $1`, id, tx.Now, notice)
}
