package caller

import (
	"cmp"
	"context"
	"fmt"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/unit"
)

// Identify works out the caller. It is the session that the hub knows, else the unit in
// PARLEY_UNIT, else the unit that is bound to this pane, else no unit at all.
func Identify(ctx context.Context, h *hub.Hub, o Origin) (Principal, error) {
	mayBeUnit := o.InAgent() || o.UnitName != "" || !o.Pane.IsZero()
	if !mayBeUnit {
		return WithoutHub(o), nil
	}
	found, err := hub.ReadValue(ctx, h, o.findUnit)
	if err != nil {
		return WithoutHub(o), err
	}
	if found.byPane {
		// Pane ids are reused, so the multiplexer has the last word.
		if _, err := found.self.Pane.Look(ctx); err != nil {
			found.self = unit.Unit{}
		}
	}
	return o.principal(found), nil
}

// WithoutHub is the caller as far as its surroundings alone can tell: it is never a unit.
func WithoutHub(o Origin) Principal { return o.principal(match{}) }

// match is what the hub knows of a caller.
type match struct {
	self   unit.Unit
	outer  unit.Unit
	byPane bool
}

func (o Origin) principal(found match) Principal {
	p := Principal{
		Origin:    o,
		Self:      found.self,
		Outer:     found.outer,
		Workspace: config.Workspace(cmp.Or(found.self.Dir, o.Dir)),
	}
	switch {
	case found.self.ID != 0:
		p.Kind = Unit
	case o.InAgent():
		p.Kind = Unidentified
	case o.HasTerminal && o.AgentsTerminal == nil:
		p.Kind = Person
	default:
		p.Kind = Script
	}
	return p
}

func (o Origin) findUnit(tx *hub.Tx) (match, error) {
	self, err := o.bySession(tx)
	if err != nil {
		return match{}, err
	}
	if self.ID != 0 {
		return withOuter(tx, self)
	}

	named, err := o.byName(tx)
	if err != nil {
		return match{}, err
	}
	onlyInherited := o.InAgent() && named.Harness != "" && !o.couldBe(named)
	if named.ID != 0 && !onlyInherited {
		return withOuter(tx, named)
	}

	paned, err := o.byPane(tx)
	if err != nil {
		return match{}, err
	}
	found := match{self: paned, byPane: paned.ID != 0}
	if named.IsChild() {
		found.outer = named
	}
	return found, nil
}

func withOuter(tx *hub.Tx, self unit.Unit) (match, error) {
	if self.Inside == 0 {
		return match{self: self}, nil
	}
	outer, err := unit.Get(tx, self.Inside)
	return match{self: self, outer: outer}, err
}

// bySession finds an agent's unit by its session id or, if it has none to give, by its process.
func (o Origin) bySession(tx *hub.Tx) (unit.Unit, error) {
	switch {
	case o.Host.Session != "":
		return unit.BySession(tx, o.Host.Name, o.Host.Session)
	case o.Serves != "":
		units, err := unit.InProcess(tx, o.Serves)
		return unit.Newest(units), err
	case o.InAgent():
		return o.byAncestor(tx)
	}
	return unit.Unit{}, nil
}

// byAncestor finds the unit of the nearest process above this one that has a unit.
func (o Origin) byAncestor(tx *hub.Tx) (unit.Unit, error) {
	units, err := unit.Held(tx)
	if err != nil {
		return unit.Unit{}, err
	}
	for ancestor := range proc.Ancestors() {
		id := ancestor.ID()
		for _, u := range units {
			isItsHarness := u.Kind != unit.OneShot && u.Harness == o.Host.Name && u.Process.Same(id)
			if isItsHarness || u.Runner.Same(id) {
				return u, nil
			}
		}
	}
	return unit.Unit{}, nil
}

func (o Origin) byName(tx *hub.Tx) (unit.Unit, error) {
	if o.UnitName == "" {
		return unit.Unit{}, nil
	}
	u, err := unit.Find(tx, o.UnitName)
	if err != nil {
		return unit.Unit{}, fmt.Errorf("%s: %w", unit.EnvUnit, err)
	}
	if u.Kind == unit.Owner || u.Kind == unit.Shell {
		return unit.Unit{}, fault.New(fault.Refused, "%s names the %s %s, and nothing acts as one", unit.EnvUnit, u.Kind, u.Handle).
			WithHint("a job gets a handle of its own from: parley run --handle NAME -- COMMAND")
	}
	return u, nil
}

func (o Origin) byPane(tx *hub.Tx) (unit.Unit, error) {
	if o.Pane.IsZero() {
		return unit.Unit{}, nil
	}
	units, err := unit.Held(tx)
	if err != nil {
		return unit.Unit{}, err
	}
	for _, u := range units {
		isInThisPane := u.Pane.SameAs(o.Pane) && u.State() != unit.Exited
		if isInThisPane && (!o.InAgent() || o.couldBe(u)) {
			return u, nil
		}
	}
	return unit.Unit{}, nil
}

// couldBe reports whether an agent that the hub does not know by its session id may still be u.
func (o Origin) couldBe(u unit.Unit) bool {
	return u.Harness == o.Host.Name && (u.Session == "" || o.Host.Session == "")
}
