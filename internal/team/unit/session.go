package unit

import (
	"slices"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/proc"
)

// IDBySessionSQL is an expression for the id of the unit that has had the session $2 of the harness $1.
const IDBySessionSQL = `(SELECT unit FROM session WHERE harness = $1 AND session.id = $2)`

// BySessionQuery is BySession as part of a batch.
func BySessionQuery(harness, session string, found *Unit) hub.Query {
	return query(func(u Unit) { *found = u }, `id = `+IDBySessionSQL, harness, session)
}

// BySession returns the unit that has had this session id, or the zero Unit.
func BySession(tx *hub.Tx, harness, session string) (Unit, error) {
	if session == "" {
		return Unit{}, nil
	}
	return first(tx, `id = `+IDBySessionSQL, harness, session)
}

// RememberSession records that u's current session id is u's, for good or until another
// unit takes up that conversation.
func RememberSession(tx *hub.Tx, u Unit) error {
	if u.Session == "" {
		return nil
	}
	return tx.Exec(`INSERT INTO session (harness, id, unit) VALUES ($1, $2, $3)
		ON CONFLICT (harness, id) DO UPDATE SET unit = excluded.unit`, u.Harness, u.Session, u.ID)
}

// InProcess lists the units that hold a handle and whose harness is this process. Beside a
// session that hooks have registered, it leaves out the subagents that registered themselves.
func InProcess(tx *hub.Tx, process proc.ID) ([]Unit, error) {
	units, err := all(tx, `handle_status = 'held' AND process LIKE $1`, process.Prefix()+"%")
	if err != nil {
		return nil, err
	}
	// A one-shot unit's process is its dispatcher.
	units = keep(units, func(u Unit) bool { return u.Kind != OneShot && u.Process.Same(process) })
	isHooked := func(u Unit) bool { return u.Hooked }
	if slices.ContainsFunc(units, isHooked) {
		return keep(units, isHooked), nil
	}
	return units, nil
}
