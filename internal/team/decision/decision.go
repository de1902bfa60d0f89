// Package decision keeps the only thing that carries authority between units: a
// record of what a person said, where, through whose hands it came, and the one
// action and target that it allows.
//
// A decision moves only from a holder to its own child, can only narrow, and is
// spent once. The hub checks the record, not that the words meant approval.
package decision

import (
	"cmp"
	"encoding/json"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/team/event"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

// ID names a decision.
type ID int64

func (id ID) String() string { return "d" + strconv.FormatInt(int64(id), 10) }

// MarshalText writes the id as it is typed.
func (id ID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// ParseID reads "d12".
func ParseID(s string) (ID, error) {
	n, err := strconv.ParseUint(strings.TrimPrefix(s, "d"), 10, 63)
	if err != nil {
		return 0, missing(s)
	}
	return ID(n), nil
}

func missing(id string) error {
	return fault.New(fault.NotFound, "no decision has the id %q", text.Cut(id, 40)).WithHint("list them with: parley decision list")
}

// State is where a decision stands.
type State string

// Only a Live decision can be used or relayed.
const (
	Live    State = "live"
	Spent   State = "spent"
	Revoked State = "revoked"
	Denied  State = "denied"
	Expired State = "expired"
)

// Scope is what a decision allows.
type Scope struct {
	Action   string `json:"action"`
	Target   string `json:"target"`
	Revision string `json:"revision,omitempty"` // empty for any
}

func (s Scope) String() string {
	line := s.Action + " " + s.Target
	if s.Revision != "" {
		line += " at " + s.Revision
	}
	return text.Clean(line)
}

const maxPart = 500 // characters of an action, a target or a revision

func (s Scope) check() error {
	if strings.TrimSpace(s.Action) == "" || strings.TrimSpace(s.Target) == "" {
		return fault.New(fault.Usage, "a decision is about one action and one target").WithHint("give --action and --target")
	}
	return cmp.Or(text.Check("the action", s.Action, maxPart), text.Check("the target", s.Target, maxPart), text.Check("the revision", s.Revision, maxPart))
}

// Narrows reports whether s allows nothing but what wider does, or a sub-path of
// its target.
func (s Scope) Narrows(wider Scope) bool {
	rest, below := strings.CutPrefix(s.Target, strings.TrimSuffix(wider.Target, "/")+"/")
	below = below && path.Clean("/"+rest) == "/"+strings.TrimSuffix(rest, "/")
	return s.Action == wider.Action && (s.Target == wider.Target || below) && (wider.Revision == "" || s.Revision == wider.Revision)
}

// Decision is the whole record.
type Decision struct {
	ID    ID    `json:"id"`
	State State `json:"state"`
	Scope
	Holder    string   `json:"holder"`
	ExpiresAt hub.Time `json:"expires_at"`
	// Words are what the person said, and Place is where.
	Words   string  `json:"words"`
	Place   string  `json:"place"`
	Request mail.ID `json:"request,omitzero"`
	Hops    []Hop   `json:"hops"`

	holder, issuer unit.ID
}

// Hop is one step in a decision's history.
type Hop struct {
	Step string `json:"step"` // issued, denied, relayed, spent or revoked
	By   string `json:"by"`
	To   string `json:"to,omitempty"`
	At   string `json:"at"`
	Scope
}

// UseCommand is the command that spends the decision.
func (d Decision) UseCommand() string {
	argv := []string{"parley", "decision", "use", d.ID.String(), "--action", d.Action, "--target", d.Target}
	if d.Revision != "" {
		argv = append(argv, "--revision", d.Revision)
	}
	return text.Command(argv)
}

func load(tx *hub.Tx, condition string, args ...any) ([]Decision, error) {
	return hub.All(tx, func(row hub.Row) (d Decision, err error) {
		var hops []byte
		err = row.Scan(&d.ID, &d.State, &d.holder, &d.Holder, &d.issuer, &d.Request, &d.ExpiresAt, &d.Action, &d.Target, &d.Revision, &d.Words, &d.Place, &hops)
		if d.State == Live && d.ExpiresAt <= tx.Now {
			d.State = Expired
		}
		return d, cmp.Or(err, json.Unmarshal(hops, &d.Hops))
	}, `SELECT id, state, holder, (SELECT handle FROM unit WHERE unit.id = holder), issuer, request, expires_at,
		action, target, revision, words, place, hops FROM decision WHERE `+condition, args...)
}

func get(tx *hub.Tx, id ID) (Decision, error) {
	found, err := load(tx, `id = $1`, id)
	if err != nil || len(found) == 0 {
		return Decision{}, cmp.Or(err, missing(id.String()))
	}
	return found[0], nil
}

// record adds a hop, and stores the decision with an event that tells of it.
func (d *Decision) record(tx *hub.Tx, by caller.Principal, step string, to unit.Unit) error {
	if to.ID != 0 {
		d.holder, d.Holder = to.ID, to.Handle
	}
	d.Hops = append(d.Hops, Hop{step, by.Name(), to.Handle, tx.Now.String(), d.Scope})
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
	return event.Log(tx, by.Author(), event.Decided, event.Data{"id": d.ID, "step": step, "action": d.Action, "target": d.Target, "holder": d.Holder})
}

// Held counts the live decisions that a unit holds.
func Held(tx *hub.Tx, holder unit.ID) (int, error) {
	return hub.Value[int](tx.Row(`SELECT count(*) FROM decision WHERE holder = $1 AND state = 'live' AND expires_at > $2`, holder, tx.Now))
}

// DefaultTTL is how long a decision lasts unless told otherwise.
const DefaultTTL = 24 * time.Hour

// Prune deletes a span's decisions whose time ran out before another. One whose
// request is still there stays, or that would wait for an answer again.
func Prune(tx *hub.Tx, span hub.Span, before hub.Time) (int64, error) {
	return tx.Change(`DELETE FROM decision WHERE expires_at < $1 AND `+span.Holds(`id`)+`
		AND NOT EXISTS (SELECT 1 FROM message WHERE message.id = decision.request)`, min(before, tx.Now))
}
