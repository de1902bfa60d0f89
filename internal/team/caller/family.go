package caller

import (
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
)

// ParentFor is the unit that a new child of the caller belongs to. A person's children
// report to the owner, whose mailbox the person reads, so there must be exactly one to
// choose. ownerFlag is the value of --owner.
func (p Principal) ParentFor(tx *hub.Tx, child unit.Kind, ownerFlag string) (unit.Unit, error) {
	if !p.IsPerson() {
		return p.Address(tx)
	}
	owner, err := p.ResolveOwner(tx, ownerFlag)
	if isUnresolved(err) && child == unit.OneShot { // It sends no mail, so nothing can go astray.
		return p.Address(tx)
	}
	return owner, err
}

func isUnresolved(err error) bool { return fault.Is(err, fault.NotFound) || fault.Is(err, fault.Usage) }

// Expand finds the units that a name stands for. It is a handle, an id, @children, or
// @all, which is every other live unit but the owners. The groups leave out one-shot units.
func (p Principal) Expand(tx *hub.Tx, name string) ([]unit.Unit, error) {
	var units []unit.Unit
	var err error
	switch name {
	case "@children":
		units, err = p.children(tx)
	case "@all":
		units, err = unit.List(tx, unit.OnlyLive)
	default:
		u, err := unit.Find(tx, name)
		return []unit.Unit{u}, err
	}
	if err != nil {
		return nil, err
	}
	units = slices.DeleteFunc(units, func(u unit.Unit) bool {
		return u.Kind == unit.Owner || u.Kind == unit.OneShot || u.ID == p.Self.ID
	})
	if len(units) == 0 {
		return nil, fault.New(fault.NotFound, "%s matches no live unit", name).WithHint("list them with: parley unit who")
	}
	return units, nil
}

// Recipients is Expand for mail. If the caller is in a repository, a group leaves out the units
// that are not in it.
func (p Principal) Recipients(tx *hub.Tx, name string) ([]unit.Unit, error) {
	units, err := p.Expand(tx, name)
	isGroup := strings.HasPrefix(name, "@")
	if err != nil || !isGroup {
		return units, err
	}
	here := p.Repository(tx)
	if here == "" {
		return units, nil
	}
	unit.FindRepositories(tx, units)
	units = slices.DeleteFunc(units, func(u unit.Unit) bool { return !here.Same(u.Repository) })
	if len(units) == 0 {
		return nil, fault.New(fault.NotFound, "%s matches no live unit in the repository %s", name, here.Path()).
			WithHint("name the others by their handles; list them with: parley unit who")
	}
	return units, nil
}

func (p Principal) children(tx *hub.Tx) ([]unit.Unit, error) {
	var parent unit.Unit
	var err error
	if p.IsPerson() {
		parent, err = p.ResolveOwner(tx, "")
	} else {
		parent, err = p.Mailbox(tx)
	}
	if err != nil {
		return nil, err
	}
	return unit.Children(tx, parent.ID)
}
