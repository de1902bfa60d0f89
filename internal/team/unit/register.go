package unit

import (
	"context"
	"slices"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/mux"
)

// Enrol stores a new unit under a handle, or under a numbered one if handle is
// empty.
func Enrol(tx *hub.Tx, u *Unit, handle string) (err error) {
	if handle == "" {
		err = u.takeNumbered(tx, config.Workspace(u.Dir))
	} else {
		err = u.take(tx, handle)
	}
	if err != nil {
		return err
	}
	return Save(tx, u)
}

// Register makes the caller a unit. One that already is takes the new handle,
// if any. A shell becomes a script, which its pane or PARLEY_UNIT then names.
func Register(ctx context.Context, h *hub.Hub, c Caller, handle string) (u Unit, err error) {
	if c.Self.ID != 0 {
		if handle == "" {
			return c.Self, nil
		}
		return Rename(ctx, h, c, c.Self.ID.String(), handle)
	}
	u = Unit{Kind: Script, Reported: Unknown, Incarnation: 1, Oriented: true, Dir: c.Dir}
	if c.InAgent() {
		u.Kind, u.Harness, u.Session, u.Process = Session, c.Host.Name, c.Host.Session, c.Host.Process()
	}
	// A script started from a pane must not turn the person's shell there into a
	// unit, and an agent known by its id may have another's pane variables.
	if c.IsPerson() || c.InAgent() && u.Session == "" {
		u.Pane = Bind(ctx, c.Pane)
	}
	err = h.Write(ctx, func(tx *hub.Tx) error {
		u.Since = tx.Now
		if err := Enrol(tx, &u, handle); err != nil {
			return err
		}
		return rememberSession(tx, u)
	})
	return u, err
}

// Bind marks a pane as a unit's. A unit does without one that cannot be reached.
func Bind(ctx context.Context, pane mux.Pane) mux.Pane {
	bound, err := pane.Bind(ctx)
	if err != nil {
		return mux.Pane{}
	}
	return bound
}

// Rename gives a unit another handle. Its mail follows it.
func Rename(ctx context.Context, h *hub.Hub, c Caller, name, handle string) (u Unit, err error) {
	err = h.Write(ctx, func(tx *hub.Tx) error {
		if u, err = Find(tx, name); err != nil {
			return err
		}
		if u.ID != c.Self.ID {
			if err := c.Commands(u, "rename"); err != nil {
				return err
			}
		}
		if u.Kind == Shell {
			return fault.New(fault.Refused, "%s is a shell's address, not a handle", u.Handle)
		}
		was := u.tenure
		if err := u.take(tx, handle); err != nil {
			return err
		}
		u.tenure = was
		return Save(tx, &u)
	})
	return u, err
}

// Commands refuses a caller that may not give u orders: any but its parent or
// a shell.
func (c Caller) Commands(u Unit, verb string) error {
	if err := c.Known(); err != nil || c.IsShell() || u.Parent == c.Self.ID {
		return err
	}
	return fault.New(fault.Refused, "%s may not %s %s: only its parent or a shell may", c.Name(), verb, u.Handle).
		WithHint("ask it instead: parley mail send --to %s --body-file FILE", u.Handle)
}

// Roll says which units to list.
type Roll int

// Each takes in the one before it.
const (
	Living   Roll = iota
	Recent        // and the 50 newest that have exited
	Everyone      // who has not been pruned
)

// List gives the units on a roll.
func List(tx *hub.Tx, roll Roll) ([]Unit, error) {
	switch roll {
	case Everyone:
		return all(tx, `tenure <> 'pruned' AND kind <> 'shell'`)
	case Recent:
		return all(tx, `kind <> 'shell' AND id IN (SELECT id FROM unit WHERE tenure = 'held'
			UNION ALL SELECT id FROM (SELECT id FROM unit WHERE tenure = 'released' ORDER BY id DESC LIMIT 50) newest)`)
	}
	units, err := all(tx, `tenure = 'held' AND kind <> 'shell'`)
	return slices.DeleteFunc(units, func(u Unit) bool { return !u.Live() }), err
}

// Children lists a unit's live children.
func Children(tx *hub.Tx, parent ID) ([]Unit, error) {
	units, err := all(tx, `tenure = 'held' AND parent = $1 AND parent <> 0`, parent)
	return slices.DeleteFunc(units, func(u Unit) bool { return !u.Live() }), err
}

// Due lists the units that have something to be rung for.
func Due(tx *hub.Tx) ([]Unit, error) { return all(tx, `id IN (SELECT id FROM unit WHERE due <> 0)`) }

// Lapsed lists the units whose processes have ended without a word.
func Lapsed(tx *hub.Tx) ([]Unit, error) {
	units, err := all(tx, `tenure = 'held' AND process <> ''`)
	return slices.DeleteFunc(units, Unit.Live), err
}

// Prune forgets the units that have exited, except those with unread mail or
// a worktree. A session that is resumed later comes back all the same.
func Prune(ctx context.Context, h *hub.Hub, c Caller) (gone []Unit, err error) {
	if err := c.Known(); err != nil {
		return nil, err
	}
	err = h.Write(ctx, func(tx *hub.Tx) error {
		units, err := all(tx, `tenure <> 'pruned' AND worktree = ''
			AND NOT EXISTS (SELECT 1 FROM delivery WHERE delivery.unit = unit.id AND acked_at = 0)`)
		if err != nil {
			return err
		}
		gone = slices.DeleteFunc(units, Unit.Live)
		for _, u := range gone {
			u.Discard(tx.Now)
			if err := Save(tx, &u); err != nil {
				return err
			}
		}
		return nil
	})
	return gone, err
}

// Expand finds the units that a name stands for: a handle or id, @children, or
// @all, which is every other live unit but the owners.
func (c Caller) Expand(tx *hub.Tx, name string) (units []Unit, err error) {
	switch name {
	case "@children":
		var parent Unit
		if parent, err = c.household(tx, c.Mailbox); err == nil {
			units, err = Children(tx, parent.ID)
		}
	case "@all":
		units, err = List(tx, Living)
		units = slices.DeleteFunc(units, func(u Unit) bool { return u.Kind == Owner || u.ID == c.Self.ID })
	default:
		u, err := Find(tx, name)
		return []Unit{u}, err
	}
	units = slices.DeleteFunc(units, func(u Unit) bool { return u.Kind == Cold })
	if err == nil && len(units) == 0 {
		err = fault.New(fault.NotFound, "%s stands for no live unit", name).WithHint("list them with: parley unit who")
	}
	return units, err
}
