package unit

import (
	"cmp"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
)

// MaxChildren is how many live children a parent may have.
const MaxChildren = 32

// household is whose children the caller's are. A person's belong to the owner,
// whose mailbox they read; anyone else's to the unit that own gives.
func (c Caller) household(tx *hub.Tx, own func(*hub.Tx) (Unit, error)) (Unit, error) {
	if c.IsPerson() {
		if owner, err := c.ResolveOwner(tx, ""); err == nil {
			return owner, nil
		}
	}
	return own(tx)
}

// Adopt enrols a new child of the caller, and returns the parent.
func (c Caller) Adopt(tx *hub.Tx, child *Unit, handle string) (parent Unit, err error) {
	if err := c.MayStart(); err != nil {
		return parent, err
	}
	if parent, err = c.household(tx, c.Address); err != nil {
		return parent, err
	}
	child.Parent, child.Incarnation, child.Since = parent.ID, 1, tx.Now
	return parent, cmp.Or(RoomFor(tx, parent), Enrol(tx, child, handle))
}

// MayStart refuses a caller that may have no children.
func (c Caller) MayStart() error {
	if c.Self.Kind == Cold {
		return fault.New(fault.Refused, "%s is a one-shot unit, and may start no other", c.Name()).
			WithHint("do the work yourself, and give your result as your final answer")
	}
	return c.Known()
}

// ByThread returns the child whose brief began this thread, or the zero Unit.
func ByThread(tx *hub.Tx, thread string) (Unit, error) {
	return first(tx, `thread = $1 AND thread <> ''`, thread)
}

// RoomFor refuses a parent that is at its limit of children.
func RoomFor(tx *hub.Tx, parent Unit) error {
	children, err := Children(tx, parent.ID)
	if len(children) >= MaxChildren {
		return fault.New(fault.Usage, "%s is at the limit of %d live children", parent.Handle, MaxChildren).
			WithHint("see what they are doing with parley status, and close those that have finished")
	}
	return err
}

// Spawned lists every unit that has had a parent, even if it has been pruned.
func Spawned(tx *hub.Tx) ([]Unit, error) { return all(tx, `parent <> 0`) }
