package unit

import (
	"cmp"
	"context"
	"os"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/proc"
)

// BeginRun makes this process the current run of the script with this handle,
// which is created on its first.
func BeginRun(tx *hub.Tx, c Caller, handle string) (Unit, error) {
	if err := cmp.Or(c.Known(), CheckHandle(handle)); err != nil {
		return Unit{}, err
	}
	if c.IsChild() {
		return Unit{}, fault.New(fault.Refused, "%s is a child, and a child may not take another identity", c.Name()).
			WithHint("run the command as yourself, or ask your parent")
	}
	u, err := holder(tx, handle)
	switch {
	case err != nil:
		return u, err
	case u.Kind != Script:
		u = Unit{Kind: Script, Handle: handle}
	case u.Runner.Running() && u.Reported != Exited:
		return u, fault.New(fault.Conflict, "%s is still running, as process %d", u.Handle, u.Runner.PID()).
			WithHint("wait for that run to end, or choose another handle")
	}
	u.forgetSession()
	u.Become(Busy, tx.Now)
	u.Runner, u.Dir = proc.Of(os.Getpid()), c.Dir
	u.Incarnation++
	return u, Enrol(tx, &u, u.Handle)
}

// EndRun records that a script's run is over. It keeps its handle.
func EndRun(ctx context.Context, h *hub.Hub, id ID) error {
	return h.WriteNoSync(ctx, func(tx *hub.Tx) error {
		_, err := Update(tx, id, func(u *Unit) {
			u.forgetSession()
			u.Become(Exited, tx.Now)
		})
		return err
	})
}
