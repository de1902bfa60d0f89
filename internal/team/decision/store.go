package decision

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/event"
	"github.com/parley/parley/internal/team/unit"
)

func load(tx *hub.Tx, condition string, args ...any) ([]Decision, error) {
	scan := func(row hub.Row) (Decision, error) {
		var d Decision
		var hops []byte
		err := row.Scan(&d.ID, &d.State, &d.holder, &d.Holder, &d.issuer, &d.Request, &d.ExpiresAt,
			&d.Action, &d.Target, &d.Revision, &d.Words, &d.Place, &hops)
		if err != nil {
			return Decision{}, err
		}
		if d.State == Live && d.ExpiresAt <= tx.Now {
			d.State = Expired
		}
		err = json.Unmarshal(hops, &d.Hops)
		return d, err
	}
	return hub.All(tx, scan, `SELECT id, state, holder, `+unit.HandleSQL(`holder`)+`, issuer, request, expires_at,
		action, target, revision, words, place, hops FROM decision WHERE `+condition, args...)
}

// Get gives a decision's whole record.
func Get(tx *hub.Tx, id ID) (Decision, error) {
	found, err := load(tx, `id = $1`, id)
	if err != nil {
		return Decision{}, err
	}
	if len(found) == 0 {
		return Decision{}, notFound(id.String())
	}
	return found[0], nil
}

// Filter narrows a list of decisions.
type Filter struct {
	// Holder is zero for any.
	Holder   unit.ID
	OnlyLive bool
	Limit    int
}

// List gives the newest decisions, oldest first.
func List(tx *hub.Tx, f Filter) ([]Decision, error) {
	decisions, err := load(tx, `(NOT $1 OR state = 'live' AND expires_at > $2) AND (holder = $3 OR $3 = 0)
		ORDER BY id DESC`+hub.Limit(f.Limit), f.OnlyLive, tx.Now, f.Holder)
	slices.Reverse(decisions)
	return decisions, err
}

// Held counts the live decisions that a unit holds.
func Held(tx *hub.Tx, holder unit.ID) (int, error) {
	return hub.Value[int](tx.Row(`SELECT count(*) FROM decision WHERE holder = $1 AND state = 'live' AND expires_at > $2`, holder, tx.Now))
}

// record adds a hop, and stores the decision with an event that tells of it. If newHolder
// is not zero, the decision moves to it.
func (d *Decision) record(tx *hub.Tx, by event.Author, step Step, newHolder unit.Unit) error {
	if newHolder.ID != 0 {
		d.holder = newHolder.ID
		d.Holder = newHolder.Handle
	}
	d.Hops = append(d.Hops, Hop{Step: step, By: by.Agent, To: newHolder.Handle, At: tx.Now.String(), Scope: d.Scope})
	hops, err := json.Marshal(d.Hops)
	if err != nil {
		return err
	}
	err = tx.Exec(`INSERT INTO decision VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12) ON CONFLICT (id)
		DO UPDATE SET state = $2, holder = $3, expires_at = $6, target = $8, revision = $9, hops = $12`,
		d.ID, d.State, d.holder, d.issuer, d.Request, d.ExpiresAt, d.Action, d.Target, d.Revision, d.Words, d.Place, string(hops))
	if err != nil {
		return err
	}
	data := event.Data{"id": d.ID, "step": step, "action": markBlank(d.Action), "target": markBlank(d.Target), "holder": d.Holder}
	return event.Log(tx, by, event.Decided, data)
}

// markBlank makes a field fit for an event, which takes no blank one. A hub of format 1
// can hold a request with a blank action or target, and a person must be able to deny it.
func markBlank(field string) string {
	if strings.TrimSpace(field) == "" {
		return "(blank)"
	}
	return field
}
