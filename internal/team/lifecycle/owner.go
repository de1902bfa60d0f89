package lifecycle

import (
	"slices"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
)

// RegisterOwner makes an owner, or brings back one that was closed. Doing so again
// changes nothing. The only owner inherits the mail that waits for a person.
func RegisterOwner(tx *hub.Tx, handle string) (unit.Unit, error) {
	if err := unit.CheckHandle(handle); err != nil {
		return unit.Unit{}, err
	}
	owner, err := unit.PastOrPresentOwner(tx, handle)
	if err != nil || owner.Live() {
		return owner, err
	}
	owner.Kind = unit.Owner
	if err := Enrol(tx, &owner, handle, unit.Registered); err != nil {
		return unit.Unit{}, err
	}
	owners, err := unit.Owners(tx)
	if err != nil || len(owners) > 1 {
		return owner, err
	}
	return owner, mail.Inherit(tx, owner)
}

// CloseOwner ends an owner that nothing waits on. Its old mail stays.
func CloseOwner(tx *hub.Tx, id unit.ID) error {
	owner, err := unit.Load(tx, id)
	if err != nil {
		return err
	}
	counts, err := mail.Count(tx, id, "", 0)
	if err != nil {
		return err
	}
	units, err := unit.List(tx, unit.Everyone)
	if err != nil {
		return err
	}
	hasOpenChild := slices.ContainsFunc(units, func(u unit.Unit) bool {
		return u.Parent == id && u.Exit().Reason != unit.ExitClosed
	})
	if counts.Unread > 0 || hasOpenChild {
		return fault.New(fault.Refused, "%s has unread mail, or children that have not been closed", owner.Handle).
			WithHint("first read and ack its mail, and close its children; to list the units: parley unit who --all")
	}
	owner.Claimant = 0
	return Apply(tx, &owner, unit.Input{Trigger: unit.Closed})
}
