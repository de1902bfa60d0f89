package decision

import (
	"encoding/json"
	"math"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/event"
	"github.com/parley/parley/internal/team/unit"
)

// unrecorded is the repository of a decision from a format 1 hub. Such a decision belongs to its holder's.
const unrecorded = "?"

func load(tx *hub.Tx, condition string, args ...any) ([]Decision, error) {
	scan := func(row hub.Row) (Decision, error) {
		var d Decision
		var hops []byte
		err := row.Scan(&d.ID, &d.State, &d.holder, &d.Holder, &d.issuer, &d.Request, &d.ExpiresAt,
			&d.Action, &d.Target, &d.Revision, &d.Words, &d.Place, &hops, &d.Repository, &d.Commit)
		if err != nil {
			return Decision{}, err
		}
		if d.State == Live && d.ExpiresAt <= tx.Now {
			d.State = Expired
		}
		err = json.Unmarshal(hops, &d.Hops)
		return d, err
	}
	decisions, err := hub.All(tx, scan, `SELECT id, state, holder, `+unit.HandleSQL(`holder`)+`, issuer, request, expires_at,
		action, target, revision, words, place, hops, repository, head FROM decision WHERE `+condition, args...)
	if err != nil {
		return nil, err
	}
	for i, d := range decisions {
		if d.Repository != unrecorded {
			continue
		}
		holder, err := unit.Get(tx, d.holder)
		if err != nil {
			return nil, err
		}
		decisions[i].Repository = holder.FindRepository(tx)
	}
	return decisions, nil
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

// Reader is who is shown decisions and requests. The zero Reader sees them all.
type Reader struct {
	// Scope is the repositories that it may see. It sees its own wherever they are.
	Scope git.Scope
	Unit  unit.ID
}

// Sees reports whether the reader may be shown a decision.
func (r Reader) Sees(d Decision) bool { return r.Scope.Includes(d.Repository) || d.Involves(r.Unit) }

// GetFor is Get for a reader, to whom a decision of another repository does not exist.
func GetFor(tx *hub.Tx, r Reader, id ID) (Decision, error) {
	d, err := Get(tx, id)
	if err == nil && !r.Sees(d) {
		return Decision{}, notFound(id.String())
	}
	return d, err
}

// Filter narrows a list of decisions, or of requests.
type Filter struct {
	// Holder is zero for any.
	Holder   unit.ID
	OnlyLive bool
	Limit    int
	Reader   Reader
}

// List gives the newest decisions, oldest first.
func List(tx *hub.Tx, f Filter) ([]Decision, error) {
	var decisions []Decision
	before := ID(math.MaxInt64)
	for {
		page, err := load(tx, `(NOT $1 OR state = 'live' AND expires_at > $2) AND (holder = $3 OR $3 = 0) AND id < $4
			ORDER BY id DESC`+hub.Limit(f.Limit), f.OnlyLive, tx.Now, f.Holder, before)
		if err != nil {
			return nil, err
		}
		for _, d := range page {
			before = d.ID
			if f.Reader.Sees(d) && len(decisions) < f.Limit {
				decisions = append(decisions, d)
			}
		}
		if len(page) < f.Limit || len(decisions) >= f.Limit {
			slices.Reverse(decisions)
			return decisions, nil
		}
	}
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
	err = tx.Exec(`INSERT INTO decision VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14) ON CONFLICT (id)
		DO UPDATE SET state = $2, holder = $3, expires_at = $6, target = $8, revision = $9, hops = $12, repository = $13`,
		d.ID, d.State, d.holder, d.issuer, d.Request, d.ExpiresAt, d.Action, d.Target, d.Revision, d.Words, d.Place, string(hops),
		d.Repository, d.Commit)
	if err != nil {
		return err
	}
	if d.Request != 0 {
		if err := tx.Exec(`UPDATE approval_request SET waiting = FALSE WHERE id = $1`, d.Request); err != nil {
			return err
		}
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
