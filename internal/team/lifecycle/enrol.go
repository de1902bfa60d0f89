package lifecycle

import (
	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
)

// Enrol gives u a handle, or a numbered one if handle is empty, and then applies a trigger
// that makes it the holder. It is a conflict if another live unit holds the handle.
func Enrol(tx *hub.Tx, u *unit.Unit, handle string, trigger unit.Trigger) error {
	var err error
	if handle == "" {
		err = u.SetNumberedHandle(tx, config.Workspace(u.Dir))
	} else {
		err = takeHandle(tx, u, handle)
	}
	if err != nil {
		return err
	}
	u.RecordRepository(tx)
	if err := Apply(tx, u, unit.Input{Trigger: trigger}); err != nil {
		return err
	}
	return unit.RememberSession(tx, *u)
}

// Reenrol is Enrol under u's own handle, or under a numbered one if u has none or if its
// own was taken while it was away.
func Reenrol(tx *hub.Tx, u *unit.Unit, trigger unit.Trigger) error {
	err := Enrol(tx, u, u.Handle, trigger)
	if fault.Is(err, fault.Conflict) {
		return Enrol(tx, u, "", trigger)
	}
	return err
}

// Rename gives a unit another handle. Its mail follows it.
func Rename(tx *hub.Tx, u *unit.Unit, handle string) error {
	if u.Kind == unit.Shell {
		return fault.New(fault.Refused, "%s is a shell's address, not a handle", u.Handle)
	}
	if err := takeHandle(tx, u, handle); err != nil {
		return err
	}
	return unit.Save(tx, u)
}

func takeHandle(tx *hub.Tx, u *unit.Unit, handle string) error {
	if err := unit.CheckHandle(handle); err != nil {
		return err
	}
	holder, err := unit.Holder(tx, handle)
	if err != nil {
		return err
	}
	if holder.ID != 0 && holder.ID != u.ID {
		if err := evict(tx, holder); err != nil {
			return err
		}
	}
	u.SetHandle(handle)
	return nil
}

// evict frees the handle of a unit whose process has ended without that being recorded.
func evict(tx *hub.Tx, holder unit.Unit) error {
	if !holder.Live() {
		return Apply(tx, &holder, unit.Input{Trigger: unit.ProcessEnded, ExitStatus: unit.NoStatus})
	}
	hint := "choose another handle"
	if holder.HasUnknownLiveness() {
		hint += "; or, if that unit has ended, a person runs: parley unit close --force " + holder.Handle
	}
	return fault.New(fault.Conflict, "the handle %s is held by a live %s", holder.Handle, holder.Kind).WithHint("%s", hint)
}

// RequireRoom refuses a parent that is at its limit of children.
func RequireRoom(tx *hub.Tx, parent unit.ID) error {
	children, err := unit.Children(tx, parent)
	if err != nil {
		return err
	}
	if len(children) < unit.MaxChildren {
		return nil
	}
	full, err := unit.Load(tx, parent)
	if err != nil {
		return err
	}
	return fault.New(fault.Usage, "%s is at the limit of %d live children", full.Handle, unit.MaxChildren).
		WithHint("see what they are doing with parley status, and close those that have finished")
}
