package unit

import (
	"fmt"
	"strings"

	"github.com/parley/parley/internal/sys/hub"
)

// column is a column of the unit table, with a pointer to the field that it holds.
type column struct {
	name  string
	field any
}

// columns lists the table's columns. The id comes first, as Save expects.
func (u *Unit) columns() []column {
	return []column{
		{"id", &u.ID},
		{"handle", &u.Handle},
		{"folded", &u.folded},
		{"numbered", &u.numbered},
		{"kind", &u.Kind},
		{"parent", &u.Parent},
		{"inside", &u.Inside},
		{"claimant", &u.Claimant},
		{"incarnation", &u.Incarnation},
		{"harness", &u.Harness},
		{"session", &u.Session},
		{"attended", &u.Attended},
		{"hooked", &u.Hooked},
		{"interrupted", &u.Interrupted},
		{"intro_sent", &u.IntroSent},
		{"last_user_prompt", &u.LastUserPrompt},
		{"dir", &u.Dir},
		{"repository", &u.Repository},
		{"worktree", &u.Worktree},
		{"pane", &u.Pane},
		{"process", &u.Process},
		{"runner", &u.Runner},
		{"channel", &u.Channel},
		{"wake_at", &u.WakeAt},
		{"thread", &u.Thread},
		{"owes_report", &u.OwesReport},
		{"notice", &u.Notice},
		{"pending", &u.Pending},
		{"operator", &u.Operator},
		{"state", &u.life.state},
		{"since", &u.life.since},
		{"handle_status", &u.life.handle},
		{"exit_reason", &u.life.exit.Reason},
		{"exit_status", &u.life.exit.Status},
		{"detail", &u.life.detail},
		{"background_tasks", &u.life.backgroundTasks},
		{"limit_resets_at", &u.life.limit.resetsAt},
		{"limit_retrying", &u.life.limit.retrying},
		{"limit_refusals", &u.life.limit.refusals},
	}
}

// columnNames is the columns as a list in SQL.
var columnNames = func() string {
	var names []string
	for _, c := range new(Unit).columns() {
		names = append(names, c.name)
	}
	return strings.Join(names, ", ")
}()

// query gives each the units that meet a condition.
func query(each func(Unit), condition string, args ...any) hub.Query {
	var u Unit // Each row is scanned into this one, and handed on as a copy.
	var fields []any
	for _, c := range u.columns() {
		fields = append(fields, c.field)
	}
	return hub.Query{
		SQL:  `SELECT ` + columnNames + ` FROM unit WHERE ` + condition,
		Args: args,
		Each: func(row hub.Row) error {
			if err := row.Scan(fields...); err != nil {
				return err
			}
			each(u)
			return nil
		},
	}
}

// listQuery appends to found the units that meet a condition.
func listQuery(found *[]Unit, condition string, args ...any) hub.Query {
	return query(func(u Unit) { *found = append(*found, u) }, condition, args...)
}

// first returns the first unit that meets a condition, or the zero Unit.
func first(tx *hub.Tx, condition string, args ...any) (Unit, error) {
	units, err := collect(tx, condition, args...)
	if err != nil || len(units) == 0 {
		return Unit{}, err
	}
	return units[0], nil
}

// all returns the units that meet a condition, in the order of their handles.
func all(tx *hub.Tx, condition string, args ...any) ([]Unit, error) {
	return collect(tx, condition+` ORDER BY folded`, args...)
}

func collect(tx *hub.Tx, condition string, args ...any) ([]Unit, error) {
	var units []Unit
	err := tx.Batch(listQuery(&units, condition, args...))
	return units, err
}

// Get returns the unit with this id, or the zero Unit.
func Get(tx *hub.Tx, id ID) (Unit, error) { return first(tx, `id = $1`, id) }

// ByID returns the units with these ids.
func ByID(tx *hub.Tx, ids []ID) (map[ID]Unit, error) {
	units := map[ID]Unit{}
	if len(ids) == 0 {
		return units, nil
	}
	return units, tx.Batch(query(func(u Unit) { units[u.ID] = u }, hub.In(`id`, ids)))
}

// Load is Get for a unit that must exist.
func Load(tx *hub.Tx, id ID) (Unit, error) {
	u, err := Get(tx, id)
	if err == nil && u.ID == 0 {
		return Unit{}, fmt.Errorf("the hub has no unit %s", id)
	}
	return u, err
}

// Save stores u, which must be new or have been read in the same transaction.
func Save(tx *hub.Tx, u *Unit) error {
	statement := `UPDATE unit SET (%s) = (%s) WHERE id = $1`
	if u.ID == 0 {
		id, err := tx.NextID("unit")
		if err != nil {
			return err
		}
		u.ID = ID(id)
		statement = `INSERT INTO unit (%s) VALUES (%s)`
	}
	var args hub.Args
	var placeholders []string
	for _, c := range u.columns() {
		placeholders = append(placeholders, args.Add(c.field))
	}
	return tx.Exec(fmt.Sprintf(statement, columnNames, strings.Join(placeholders, ", ")), args...)
}

// Update changes the unit with this id as it now stands, and returns it. It is an error
// if there is none.
func Update(tx *hub.Tx, id ID, change func(*Unit)) (Unit, error) {
	before, err := Load(tx, id)
	if err != nil {
		return Unit{}, err
	}
	after := before
	change(&after)
	if after == before {
		return after, nil
	}
	if err := Save(tx, &after); err != nil {
		return Unit{}, err
	}
	return after, nil
}

// UpdateInOperation is Update for one step of an operation that this process has begun. It
// fails if the unit has since been closed by force.
func UpdateInOperation(tx *hub.Tx, id ID, change func(*Unit)) (Unit, error) {
	u, err := Load(tx, id)
	if err != nil {
		return Unit{}, err
	}
	if err := u.RequireOperator(); err != nil {
		return Unit{}, err
	}
	change(&u)
	return u, Save(tx, &u)
}

// HandleSQL is an expression for the handle of the unit whose id is in a column, or an empty
// text if there is none. With it, another package's query can name units without knowing this table.
func HandleSQL(idColumn string) string {
	return `coalesce((SELECT handle FROM unit WHERE unit.id = ` + idColumn + `), '')`
}

// ExistsSQL is the condition that a column holds the id of a unit.
func ExistsSQL(idColumn string) string { return idColumn + ` IN (SELECT id FROM unit)` }

// Census is the size and health of the register.
type Census struct {
	// Units counts all but the shells' addresses.
	Units int64
	// StraySessions counts the sessions whose unit is missing.
	StraySessions int64
}

// TakeCensus reads both tables whole.
func TakeCensus(tx *hub.Tx) (Census, error) {
	var census Census
	err := tx.Row(`SELECT (SELECT count(*) FROM unit WHERE kind <> 'shell'),
		(SELECT count(*) FROM session WHERE unit NOT IN (SELECT id FROM unit))`).Scan(&census.Units, &census.StraySessions)
	return census, err
}
