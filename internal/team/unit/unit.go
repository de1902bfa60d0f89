// Package unit keeps the register of everything that has a handle, and works
// out which of them is calling.
package unit

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/mux"
	"github.com/parley/parley/internal/sys/proc"
)

// ID names a unit for good, whatever its handle. Zero is no unit.
type ID int64

// idPrefix holds a character that no handle can.
const idPrefix = "u:"

func (id ID) String() string { return idPrefix + strconv.FormatInt(int64(id), 10) }

// MarshalText writes the id as it is typed.
func (id ID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// Kind is what stands behind a handle.
type Kind string

// The kinds of unit.
const (
	Owner   Kind = "owner"   // a person's mailbox
	Session Kind = "session" // an agent's conversation
	Script  Kind = "script"  // a job, which keeps its handle between runs
	Cold    Kind = "cold"    // a one-shot child: no mailbox, no nudges, no children
	// Shell is the return address of a caller that is no unit: user@host.
	Shell Kind = "shell"
)

// State is what a unit is doing.
type State string

// The states. Unknown is never taken for Idle.
const (
	Starting State = "starting"
	Idle     State = "idle"
	Busy     State = "busy"
	Blocked  State = "blocked"
	Exited   State = "exited"
	Unknown  State = "unknown"
)

// tenure is a unit's hold on its handle.
type tenure string

const (
	held     tenure = "held"
	released tenure = "released" // still answers to it, unless another unit takes it
	pruned   tenure = "pruned"   // no longer listed or addressed
)

// Unit is anything with a handle.
type Unit struct {
	ID       ID
	Handle   string
	Kind     Kind
	Parent   ID // who spawned it
	Claimant ID // of an owner: the root that is rung for its mail

	Harness  string
	Session  string // the harness's current id for it
	Attended bool   // a person can type into it
	// Oriented is cleared when the model's context is replaced, until the
	// model has been told again who it is.
	Oriented bool

	Reported    State    // what it last said; see State
	Since       hub.Time // when that changed
	Detail      string   // what blocks it
	Incarnation int      // which start this is, from 1

	Dir     string
	Process proc.ID // the harness
	Runner  proc.ID // the `parley run` of a script's current run
	Pane    mux.Pane
	Channel string // the harness's own way to wake it

	Hooked bool // its hooks have fired, so they can prove a wake-up
	// Due is when next to ring for what it has not been shown, or zero.
	Due hub.Time
	// Heard is the hash of the last prompt that a person typed into it.
	Heard string

	Thread     string // of its brief
	Unreported bool   // it owes its parent an answer to that brief
	Worktree   git.Worktree

	folded, numbered string
	tenure           tenure
	stored           standing
}

// standing is the part of a unit whose changes are events.
type standing struct{ held, blocked bool }

func (u Unit) standing() standing {
	return standing{u.tenure == held && u.Kind != Owner && u.Kind != Shell, u.Reported == Blocked}
}

const columns = `id, handle, folded, numbered, kind, tenure, parent, claimant, harness, session, attended, oriented,
	state, since, detail, incarnation, dir, process, runner, pane, channel,
	hooked, due, heard, thread, unreported, worktree`

// fields lines up with columns.
func (u *Unit) fields() []any {
	return []any{
		&u.ID, &u.Handle, &u.folded, &u.numbered, &u.Kind, &u.tenure, &u.Parent, &u.Claimant, &u.Harness, &u.Session, &u.Attended, &u.Oriented,
		&u.Reported, &u.Since, &u.Detail, &u.Incarnation, &u.Dir, &u.Process, &u.Runner, &u.Pane, &u.Channel,
		&u.Hooked, &u.Due, &u.Heard, &u.Thread, &u.Unreported, &u.Worktree,
	}
}

// State is what the unit last reported, unless its process has since ended.
func (u Unit) State() State {
	life := u.Process
	if u.Kind == Script {
		life = u.Runner
	}
	if life.Gone() {
		return Exited
	}
	return u.Reported
}

// Live reports whether the unit has a claim to its handle. A script has one
// between its runs too.
func (u Unit) Live() bool { return u.tenure == held && (u.Kind == Script || u.State() != Exited) }

// IsRoot reports whether u is an agent session that nobody spawned.
func (u Unit) IsRoot() bool { return u.Kind == Session && u.Parent == 0 }

// Become records a change of state.
func (u *Unit) Become(state State, now hub.Time) {
	if u.Reported != state {
		u.Reported, u.Since, u.Detail = state, now, ""
	}
}

// Release marks the unit exited and frees its handle. Its mail stays.
func (u *Unit) Release(now hub.Time) {
	u.Become(Exited, now)
	u.tenure, u.Due = released, 0
}

// Discard is Release for a unit that is no longer to be listed or addressed.
func (u *Unit) Discard(now hub.Time) {
	u.Release(now)
	u.tenure = pruned
}

func scan(row hub.Row) (u Unit, err error) {
	err = row.Scan(u.fields()...)
	u.stored = u.standing()
	return u, err
}

// first returns the first unit that meets a condition, or the zero Unit.
func first(tx *hub.Tx, condition string, args ...any) (Unit, error) {
	u, err := scan(tx.Row(`SELECT `+columns+` FROM unit WHERE `+condition, args...))
	_, err = hub.Found(err)
	return u, err
}

func all(tx *hub.Tx, condition string, args ...any) ([]Unit, error) {
	return hub.All(tx, scan, `SELECT `+columns+` FROM unit WHERE `+condition+` ORDER BY folded`, args...)
}

// Get returns the unit with this id, or the zero Unit.
func Get(tx *hub.Tx, id ID) (Unit, error) { return first(tx, `id = $1`, id) }

// Save stores u, which must have been read in the same transaction or be new.
func Save(tx *hub.Tx, u *Unit) error {
	var args hub.Args
	var marks []string
	for _, field := range u.fields() {
		marks = append(marks, args.Add(field))
	}
	statement := `UPDATE unit SET (%s) = (%s) WHERE id = $1`
	if u.ID == 0 {
		id, err := tx.NextID("unit")
		if err != nil {
			return err
		}
		u.ID, statement = ID(id), `INSERT INTO unit (%s) VALUES (%s)`
	}
	if err := tx.Exec(fmt.Sprintf(statement, columns, strings.Join(marks, ", ")), args...); err != nil {
		return err
	}
	return u.logChanges(tx)
}

// Update changes the unit with this id as it now stands, and returns it.
func Update(tx *hub.Tx, id ID, change func(*Unit)) (Unit, error) {
	u, err := Get(tx, id)
	if err != nil {
		return u, err
	}
	before := u
	if change(&u); u == before {
		return u, nil
	}
	return u, Save(tx, &u)
}
