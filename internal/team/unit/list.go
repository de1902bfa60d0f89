package unit

import (
	"cmp"
	"slices"

	"github.com/parley/parley/internal/sys/hub"
)

// Scope says which units to list. Each takes in the one before it.
type Scope int

const (
	// OnlyLive is the units that have a claim to their handle.
	OnlyLive Scope = iota
	// Current adds the children that need closing.
	Current
	// Recent adds the 50 newest that have exited.
	Recent
	// Everyone is all that have not been pruned.
	Everyone
)

// Conditions on a unit. Each is answered from a partial index, so its cost does not grow with
// the units that have come and gone.
const (
	isHeld     = `handle_status = 'held'`
	isPending  = `pending <> ''`
	isUnclosed = `handle_status = 'released' AND parent <> 0 AND exit_reason <> 'closed'`
	isNewest   = `id IN (SELECT id FROM unit WHERE handle_status = 'released' ORDER BY id DESC LIMIT 50)`

	heldIDs    = `SELECT id FROM unit WHERE ` + isHeld
	pendingIDs = `SELECT id FROM unit WHERE ` + isPending
)

// List gives the units in a scope, without the shells' addresses.
func List(tx *hub.Tx, scope Scope) ([]Unit, error) {
	switch scope {
	case Everyone:
		return all(tx, `kind <> 'shell' AND handle_status <> 'pruned'`)
	case Recent:
		return anyOf(tx, isHeld, isPending, isUnclosed, isNewest)
	case Current:
		units, err := anyOf(tx, isHeld, isPending, isUnclosed)
		return keep(units, func(u Unit) bool { return u.Live() || u.NeedsClosing() }), err
	}
	units, err := Held(tx)
	return keep(units, Unit.Live), err
}

// anyOf lists the units that meet any of the conditions. Each has a query of its own, since
// either engine may answer a combined one by reading the whole table.
func anyOf(tx *hub.Tx, conditions ...string) ([]Unit, error) {
	var units []Unit
	var queries []hub.Query
	for _, condition := range conditions {
		queries = append(queries, listQuery(&units, `kind <> 'shell' AND `+condition))
	}
	err := tx.Batch(queries...)
	slices.SortFunc(units, func(a, b Unit) int { return cmp.Or(cmp.Compare(a.folded, b.folded), cmp.Compare(a.ID, b.ID)) })
	return slices.CompactFunc(units, func(a, b Unit) bool { return a.ID == b.ID }), err
}

func keep(units []Unit, wanted func(Unit) bool) []Unit {
	return slices.DeleteFunc(units, func(u Unit) bool { return !wanted(u) })
}

// Held lists the units that the hub has as holding a handle. The process of one may have
// ended without that being recorded yet.
func Held(tx *hub.Tx) ([]Unit, error) { return all(tx, isHeld+` AND kind <> 'shell'`) }

// Active lists the units with an operation pending, and those that hold a handle and have a
// process or a wake-up waiting. It also gives the unit with the id also, if that is not zero.
func Active(tx *hub.Tx, also ID) ([]Unit, error) {
	const running = heldIDs + ` AND (process <> '' OR runner <> '' OR wake_at <> 0)`
	return collect(tx, `id IN (`+running+` UNION ALL `+pendingIDs+` UNION ALL SELECT id FROM unit WHERE id = $1)`, also)
}

// SupervisedQuery lists, as part of a batch, the units that may need a supervisor: the children
// that hold a handle, and any unit with an operation pending or a wake-up waiting.
func SupervisedQuery(found *[]Unit) hub.Query {
	return listQuery(found, `id IN (`+heldIDs+` AND parent <> 0 UNION ALL `+pendingIDs+` UNION ALL SELECT id FROM unit WHERE wake_at <> 0)`)
}

// TroubledQuery lists, as part of a batch, the units that may need a person: those at a dialog, the
// jobs that have failed, and the unclosed children whose crash their parent was told of.
func TroubledQuery(found *[]Unit) hub.Query {
	const (
		blockedOrFailed = heldIDs + ` AND (state = 'blocked' OR kind = 'script' AND (notice <> 0 OR exit_reason = 'crashed'))`
		crashed         = `SELECT id FROM unit WHERE ` + isUnclosed + ` AND exit_reason = 'crashed' AND notice <> 0`
	)
	return listQuery(found, `id IN (`+blockedOrFailed+` UNION ALL `+crashed+`)`)
}

// Children lists a unit's live children.
func Children(tx *hub.Tx, parent ID) ([]Unit, error) {
	units, err := all(tx, `handle_status = 'held' AND parent = $1 AND parent <> 0`, parent)
	return keep(units, Unit.Live), err
}

// Spawned lists every unit that has had a parent, even if it has been pruned.
func Spawned(tx *hub.Tx) ([]Unit, error) { return all(tx, `parent <> 0`) }

// ByThread returns the child whose brief began this thread, or the zero Unit.
func ByThread(tx *hub.Tx, thread string) (Unit, error) {
	return first(tx, `thread = $1 AND thread <> ''`, thread)
}

// Newest is the unit whose state changed last, or the zero Unit if there are none.
func Newest(units []Unit) Unit {
	if len(units) == 0 {
		return Unit{}
	}
	return slices.MaxFunc(units, func(a, b Unit) int { return cmp.Compare(a.Since(), b.Since()) })
}
