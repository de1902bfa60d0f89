package app

import (
	"context"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/team/lifecycle"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

// Register makes the caller a unit, under a numbered handle if handle is empty. A shell
// becomes a script, which its pane or PARLEY_UNIT then names. A caller that is a unit already
// takes the handle, if one is given, unless it is a root session that has chosen another.
func (a *App) Register(ctx context.Context, handle string) (unit.Unit, error) {
	if err := a.require(register); err != nil {
		return unit.Unit{}, err
	}
	if a.caller.Kind == caller.Unit && handle == "" {
		return a.caller.Self, nil
	}
	if a.caller.Kind == caller.Unit {
		return a.registerAgain(ctx, handle)
	}
	u := a.unitForCaller(ctx)
	return write(ctx, a, func(tx *hub.Tx) (unit.Unit, error) {
		err := lifecycle.Enrol(tx, &u, handle, unit.Registered)
		return u, err
	})
}

// registerAgain gives a handle to a caller that is a unit already. Others may know a root
// session by the handle that it chose, so only Rename changes that.
func (a *App) registerAgain(ctx context.Context, handle string) (unit.Unit, error) {
	self := a.caller.Self
	hasChosenAnother := !self.HasNumberedHandle() && text.Fold(self.Handle) != text.Fold(handle)
	if roleOf(a.caller) == root && hasChosenAnother {
		return unit.Unit{}, fault.New(fault.Conflict, "this session is registered already, as %s", self.Handle).
			WithHint("keep that handle; or, if the whole session is to have another: %s",
				text.Command([]string{"parley", "unit", "rename", self.Handle, handle}))
	}
	return a.Rename(ctx, self.ID.String(), handle)
}

// unitForCaller describes a caller that is no unit yet.
func (a *App) unitForCaller(ctx context.Context) unit.Unit {
	u := unit.Unit{Kind: unit.Script, Incarnation: 1, IntroSent: true, Dir: a.caller.Dir}
	if a.caller.InAgent() {
		u.Kind = unit.Session
		u.Harness = a.caller.Host.Name
		u.Session = a.caller.Host.Session
		u.Process = a.caller.Host.Process()
		u.Inside = a.caller.Outer.ID
	}
	// A script must not turn the person's shell in its pane into a unit. An agent with a
	// session id needs no pane to be known by, and may have another's pane variables.
	isKnownByPane := a.caller.IsPerson() || a.caller.InAgent() && u.Session == "" && u.Inside == 0
	if isKnownByPane {
		if pane, err := a.caller.Pane.Bind(ctx); err == nil { // A unit can do without one.
			u.Pane = pane
		}
	}
	return u
}

// Rename gives a unit another handle. Its mail follows it.
func (a *App) Rename(ctx context.Context, name, handle string) (unit.Unit, error) {
	return write(ctx, a, func(tx *hub.Tx) (unit.Unit, error) {
		u, err := unit.Find(tx, name)
		if err != nil {
			return unit.Unit{}, err
		}
		if err := a.requireRename(u, handle); err != nil {
			return unit.Unit{}, err
		}
		err = lifecycle.Rename(tx, &u, handle)
		return u, err
	})
}

func (a *App) requireRename(u unit.Unit, handle string) error {
	switch {
	case u.ID != a.caller.Self.ID:
		return a.requireOver(renameUnit, u)
	case u.Handle == handle:
		return nil
	case u.Inside != 0: // A nested CLI's handle is its own, and no parent depends on it.
		return nil
	}
	return a.require(renameSelf)
}

// Owners lists the owners.
func (a *App) Owners(ctx context.Context) ([]unit.Unit, error) { return read(ctx, a, unit.Owners) }

// RegisterOwner makes an owner, or brings back one that was closed. It also lists
// all the owners that there then are.
func (a *App) RegisterOwner(ctx context.Context, handle string) (owner unit.Unit, owners []unit.Unit, err error) {
	if err := a.require(createOwner); err != nil {
		return unit.Unit{}, nil, err
	}
	owners, err = write(ctx, a, func(tx *hub.Tx) ([]unit.Unit, error) {
		owner, err = lifecycle.RegisterOwner(tx, handle)
		if err != nil {
			return nil, err
		}
		return unit.Owners(tx)
	})
	return owner, owners, err
}

// Claim makes the calling session the one that is shown and woken for an owner's mail, for as
// long as it lives. It returns the owner.
func (a *App) Claim(ctx context.Context, ownerName string) (unit.Unit, error) {
	if err := a.require(claimOwner); err != nil {
		return unit.Unit{}, err
	}
	if !a.caller.Self.Attended {
		return unit.Unit{}, onlyAttendedRootClaims()
	}
	return a.setClaimant(ctx, ownerName, a.caller.Self.ID)
}

// ReleaseClaim lets every session be shown an owner's mail again, and none be woken for it.
func (a *App) ReleaseClaim(ctx context.Context, ownerName string) (unit.Unit, error) {
	if err := a.require(actForOwner); err != nil {
		return unit.Unit{}, err
	}
	return a.setClaimant(ctx, ownerName, 0)
}

func (a *App) setClaimant(ctx context.Context, ownerName string, claimant unit.ID) (unit.Unit, error) {
	return write(ctx, a, func(tx *hub.Tx) (unit.Unit, error) {
		owner, err := a.caller.ResolveOwner(tx, ownerName)
		if err != nil {
			return unit.Unit{}, err
		}
		return unit.Update(tx, owner.ID, func(owner *unit.Unit) { owner.Claimant = claimant })
	})
}

// PruneUnits forgets the units that have exited and that nobody still needs, and lists them.
func (a *App) PruneUnits(ctx context.Context) ([]unit.Unit, error) {
	if err := a.require(pruneUnits); err != nil {
		return nil, err
	}
	// A parent is told of a child's end before that child is forgotten.
	active, err := read(ctx, a, func(tx *hub.Tx) ([]unit.Unit, error) { return unit.Active(tx, 0) })
	if err != nil {
		return nil, err
	}
	for _, u := range active {
		if err := a.spawn.Reconcile(ctx, u); err != nil {
			return nil, err
		}
	}
	return write(ctx, a, lifecycle.Prune)
}
