package caller

import (
	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
)

// Known is for callers that have yet to use the permission table.
func (p Principal) Known() error {
	if p.Kind == Unidentified {
		return fault.New(fault.Refused, "this %s session is not registered, so it may only send and report", p.Host.CLI).
			WithHint("give it a handle of its own: parley unit register")
	}
	return nil
}

// ActFor is for callers that have yet to use the permission table.
func (p Principal) ActFor(tx *hub.Tx, named string) (unit.Unit, error) {
	if err := p.Known(); err != nil {
		return unit.Unit{}, err
	}
	if p.IsChild() || p.Outer.IsChild() {
		return unit.Unit{}, fault.New(fault.Refused, "%s is a child, and a child may not act for an owner", p.Name()).
			WithHint("send what you need to your parent: parley report --body-file FILE")
	}
	return p.ResolveOwner(tx, named)
}

// MayStart is for callers that have yet to use the permission table.
func (p Principal) MayStart() error {
	if p.Self.Kind == unit.OneShot {
		return fault.New(fault.Refused, "%s is a one-shot unit, and may not start another agent", p.Name())
	}
	return p.Known()
}

// Commands is for callers that have yet to use the permission table.
func (p Principal) Commands(u unit.Unit, verb string) error {
	if err := p.Known(); err != nil || p.IsShell() || u.Parent == p.Self.ID {
		return err
	}
	return fault.New(fault.Refused, "%s may not %s %s: only its parent or a shell may", p.Name(), verb, u.Handle)
}
