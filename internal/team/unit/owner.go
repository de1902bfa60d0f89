package unit

import (
	"cmp"
	"context"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/text"
)

// Owners lists the standing owners.
func Owners(tx *hub.Tx) ([]Unit, error) { return all(tx, `tenure = 'held' AND kind = 'owner'`) }

// ResolveOwner finds the owner: the one named, else PARLEY_OWNER's, else the only
// one. It never picks among several, and never puts another in place of a name
// that is wrong.
func (o Origin) ResolveOwner(tx *hub.Tx, named string) (Unit, error) {
	owners, err := Owners(tx)
	if err != nil {
		return Unit{}, err
	}
	return o.PickOwner(owners, named)
}

// PickOwner is ResolveOwner for a caller that has already listed the owners.
func (o Origin) PickOwner(owners []Unit, named string) (Unit, error) {
	name := cmp.Or(named, o.Owner)
	if err := checkLength(name); err != nil {
		return Unit{}, err
	}
	for _, owner := range owners {
		if name == "" && len(owners) == 1 || name != "" && (owner.folded == text.Fold(name) || owner.ID.String() == name) {
			return owner, nil
		}
	}
	hint := "the owners are: " + strings.Join(Handles(owners), ", ")
	if len(owners) == 0 {
		hint = "a person registers one with: parley unit register --standing --handle NAME"
	}
	switch {
	case named != "":
		return Unit{}, fault.New(fault.NotFound, "%q is not a standing owner", name).WithHint("%s", hint)
	case name != "":
		return Unit{}, fault.New(fault.NotFound, "PARLEY_OWNER: %q is not a standing owner", name).WithHint("%s", hint)
	case len(owners) == 0:
		return Unit{}, fault.New(fault.NotFound, "there is no standing owner").WithHint("%s", hint)
	}
	return Unit{}, fault.New(fault.Usage, "there are several standing owners: %s", strings.Join(Handles(owners), ", ")).
		WithHint("the person says which, with --owner NAME or PARLEY_OWNER")
}

// ActFor is ResolveOwner for a caller that wants to use the owner's mailbox.
func (c Caller) ActFor(tx *hub.Tx, named string) (Unit, error) {
	if err := c.Known(); err != nil {
		return Unit{}, err
	}
	if c.IsChild() {
		return Unit{}, fault.New(fault.Refused, "%s is a child, and a child may not act for an owner", c.Name()).
			WithHint("send what you need to your parent: parley report --body-file FILE")
	}
	return c.ResolveOwner(tx, named)
}

// RegisterOwner makes a standing owner, or brings back one that was retired, and
// lists all that there are. Doing so again changes nothing.
func RegisterOwner(ctx context.Context, h *hub.Hub, c Caller, handle string) (owner Unit, owners []Unit, err error) {
	if err := cmp.Or(c.Known(), CheckHandle(handle)); err != nil {
		return owner, nil, err
	}
	if c.IsChild() {
		return owner, nil, fault.New(fault.Refused, "%s is a child, and a child may not create an owner", c.Name())
	}
	err = h.Write(ctx, func(tx *hub.Tx) error {
		if owner, err = first(tx, `kind = 'owner' AND folded = $1 ORDER BY tenure <> 'held', id DESC LIMIT 1`, text.Fold(handle)); err == nil && !owner.Live() {
			owner.Kind, owner.Reported, owner.Since = Owner, Unknown, tx.Now
			err = Enrol(tx, &owner, handle)
		}
		if err == nil {
			owners, err = Owners(tx)
		}
		return err
	})
	return owner, owners, err
}

// Retire ends an owner that nothing waits on. Its old mail stays.
func Retire(ctx context.Context, h *hub.Hub, c Caller, id ID) error {
	if !c.IsPerson() {
		return fault.New(fault.Refused, "only a person, at a terminal, may close an owner")
	}
	return h.Write(ctx, func(tx *hub.Tx) error {
		owner, err := first(tx, `id = $1 AND NOT EXISTS (SELECT 1 FROM delivery WHERE delivery.unit = $1 AND acked_at = 0)`, id)
		children, unlisted := all(tx, `parent = $1 AND (tenure = 'held' OR tenure = 'released' AND pane <> '')`, id)
		if err := cmp.Or(err, unlisted); err != nil {
			return err
		}
		if owner.ID == 0 || len(children) > 0 {
			return fault.New(fault.Refused, "that owner has unread mail, or children that have not been closed").WithHint("ack the mail and close the children first")
		}
		owner.Release(tx.Now)
		owner.Claimant = 0
		return Save(tx, &owner)
	})
}

// Claim makes the calling root the one that is shown and rung for an owner's
// mail, for as long as it lives. With release, no root is.
func Claim(ctx context.Context, h *hub.Hub, c Caller, name string, release bool) (owner Unit, err error) {
	err = h.Write(ctx, func(tx *hub.Tx) error {
		if owner, err = c.ActFor(tx, name); err != nil {
			return err
		}
		owner.Claimant = 0
		if !release {
			if !c.Self.IsRoot() || !c.Self.Attended {
				return fault.New(fault.Refused, "only an agent session that a person types into can claim an owner").
					WithHint("ask that session to run: parley unit claim %s", owner.Handle)
			}
			owner.Claimant = c.Self.ID
		}
		return Save(tx, &owner)
	})
	return owner, err
}

// Claimant is the live root that has claimed an owner, or the zero Unit.
func Claimant(tx *hub.Tx, owner Unit) (Unit, error) {
	if owner.Claimant == 0 {
		return Unit{}, nil
	}
	root, err := Get(tx, owner.Claimant)
	if !root.Live() {
		return Unit{}, err
	}
	return root, nil
}

// Handles lists the units' handles.
func Handles(units []Unit) []string {
	handles := make([]string, len(units))
	for i, u := range units {
		handles[i] = u.Handle
	}
	return handles
}
