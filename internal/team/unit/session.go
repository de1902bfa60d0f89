package unit

import (
	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/mux"
	"github.com/parley/parley/internal/sys/proc"
)

// BySession returns the unit that has had this session id, or the zero Unit.
func BySession(tx *hub.Tx, harness, session string) (Unit, error) {
	if session == "" {
		return Unit{}, nil
	}
	return first(tx, `id = (SELECT unit FROM session WHERE harness = $1 AND session.id = $2)`, harness, session)
}

func rememberSession(tx *hub.Tx, u Unit) error {
	if u.Session == "" {
		return nil
	}
	return tx.Exec(`INSERT INTO session (harness, id, unit) VALUES ($1, $2, $3)
		ON CONFLICT (harness, id) DO UPDATE SET unit = excluded.unit`, u.Harness, u.Session, u.ID)
}

// Arrival is a harness session that a hook has announced.
type Arrival struct {
	harness.Call
	Harness string
	Named   string // PARLEY_UNIT
	Process proc.ID
	Pane    mux.Pane
}

// Arrive gives a session its unit: the one it had, the one that its process
// had before a reset, the one that was started for it, or a new one.
func Arrive(tx *hub.Tx, a Arrival) (Unit, error) {
	u, err := a.find(tx)
	if err != nil {
		return u, err
	}
	// A unit that parley launched has its process and pane before its first hook.
	launched := u.Kind == Session && u.Live() && !u.Hooked
	moved := !launched && u.Session != "" && u.Process != a.Process
	if u.ID == 0 {
		u = Unit{Kind: Session, Oriented: true, Incarnation: 1}
	} else if launched || u.Session == "" || a.Cause != harness.Fresh {
		u.Oriented = false
	}
	if moved && u.Kind == Session {
		u.Incarnation++
	}
	if u.Dir == "" || a.Cause == harness.Resume {
		u.Dir = a.Dir
	}
	if moved || !a.Pane.IsZero() {
		u.Pane = a.Pane
	}
	if u.Session != a.Session {
		u.Heard = "" // It was said in another conversation.
	}
	u.Harness, u.Session, u.Process, u.Attended, u.Channel = a.Harness, a.Session, a.Process, a.Attended, a.Channel
	u.Hooked = true
	switch {
	case launched && u.Reported != Unknown:
		u.Become(Starting, tx.Now) // Its first prompt is on its way.
	case a.Cause != harness.Compact || u.Reported == "": // which may come in mid-turn
		u.Become(Idle, tx.Now)
	}
	if err := Reenrol(tx, &u); err != nil {
		return u, err
	}
	return u, rememberSession(tx, u)
}

// Reenrol stores u under its own handle, or under a numbered one if that was
// taken while it was away.
func Reenrol(tx *hub.Tx, u *Unit) error {
	if err := Enrol(tx, u, u.Handle); !fault.Is(err, fault.Conflict) {
		return err
	}
	return Enrol(tx, u, "")
}

func (a Arrival) find(tx *hub.Tx) (Unit, error) {
	u, err := BySession(tx, a.Harness, a.Session)
	if err != nil {
		return u, err
	}
	// An old conversation of a unit that now runs elsewhere is not that unit.
	if u.ID != 0 && (u.Session == a.Session || u.Process == a.Process || !u.Process.Running() || !u.Live()) {
		return u, nil
	}
	if a.Shared {
		return Unit{}, nil
	}
	if a.Cause == harness.Reset || a.Cause == harness.Compact {
		u, err = first(tx, `tenure = 'held' AND harness = $1 AND process = $2 AND process <> ''
			ORDER BY state <> 'starting', since DESC LIMIT 1`, a.Harness, a.Process)
		if err != nil || u.ID != 0 {
			return u, err
		}
	}
	if a.Named == "" {
		return Unit{}, nil
	}
	if u, err = lookUp(tx, a.Named); !u.awaits(a.Harness) {
		u = Unit{}
	}
	return u, err
}

// awaits reports whether a new session that inherits u's name is the one that u
// was started for, and not a harness started inside that one.
func (u Unit) awaits(harness string) bool {
	if u.Kind == Script {
		return u.Live() && (u.Session == "" || u.Process.Gone())
	}
	return u.Live() && u.Kind == Session && u.Harness == harness && !u.Hooked
}

// Depart records that a session has ended and its unit goes on.
func (u *Unit) Depart(cause harness.Cause, now hub.Time) {
	if cause == harness.Reset {
		u.Become(Starting, now)
		return
	}
	u.forgetSession() // A script outlives the sessions that it runs.
	if u.Become(Busy, now); u.Runner == "" {
		u.Become(Unknown, now)
	}
}

// AwaitRestart records that a child's session has ended under a launcher that may start
// another. The unit lives as long as that launcher, and the next session is its own.
func (u *Unit) AwaitRestart(launcher proc.ID, now hub.Time) {
	u.Process = launcher
	u.Hooked = false
	u.Become(Starting, now)
}

func (u *Unit) forgetSession() {
	u.Harness, u.Session, u.Process, u.Channel, u.Pane = "", "", "", "", mux.Pane{}
	u.Attended, u.Hooked, u.Due = false, false, 0
}
