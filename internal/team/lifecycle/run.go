package lifecycle

import (
	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/unit"
)

// BeginRun makes this process the current run of the script with this handle. The first
// run creates the script.
func BeginRun(tx *hub.Tx, handle, dir string) (unit.Unit, error) {
	if err := unit.CheckHandle(handle); err != nil {
		return unit.Unit{}, err
	}
	u, err := unit.Holder(tx, handle)
	if err != nil {
		return unit.Unit{}, err
	}
	if u.Kind != unit.Script {
		u = unit.Unit{Kind: unit.Script, Handle: handle}
	}
	if err := requireNoRun(u); err != nil {
		return unit.Unit{}, err
	}
	if err := requireItsRepository(tx, u, dir); err != nil {
		return unit.Unit{}, err
	}
	if u.Runner != "" { // If the last run was killed, this records its end.
		if err := Apply(tx, &u, unit.Input{Trigger: unit.ProcessEnded, ExitStatus: unit.NoStatus}); err != nil {
			return unit.Unit{}, err
		}
	}
	u.ForgetSession()
	u.Runner = proc.Self()
	u.Dir = dir
	u.Incarnation++
	if err := Enrol(tx, &u, u.Handle, unit.RunBegan); err != nil {
		return unit.Unit{}, err
	}
	return u, nil
}

func requireNoRun(script unit.Unit) error {
	if script.Runner == "" || script.State() == unit.Exited {
		return nil
	}
	if script.HasUnknownLiveness() {
		return fault.New(fault.Conflict, "%s may still be running, on another machine or in another container", script.Handle).
			WithHint("if that run has ended, a person runs: parley unit close --force %s", script.Handle)
	}
	return fault.New(fault.Conflict, "%s is still running, as process %d", script.Handle, script.Runner.PID()).
		WithHint("wait for that run to end, or choose another handle")
}

// requireItsRepository refuses a run that would be given the mail of another repository's script.
// A repository that is no longer where it was may have been moved to dir, so its script follows.
func requireItsRepository(tx *hub.Tx, script unit.Unit, dir string) error {
	own := script.FindRepository(tx)
	if !git.AreSeveral([]git.Identity{own, unit.RepositoryAt(tx, dir)}) {
		return nil
	}
	isStillThere := own.Same(unit.RepositoryAt(tx, own.Path()))
	if !isStillThere {
		return nil
	}
	return fault.New(fault.Conflict, "%s is a job of the repository %s", script.Handle, own.Path()).
		WithHint("choose another handle; or, if that job is no longer needed, a person runs: parley unit close %s", script.Handle)
}

// EndRun records that this process's run of a script is over. The script keeps its handle.
// runErr is why the command could not be run, if it could not.
func EndRun(tx *hub.Tx, id unit.ID, exitStatus int, runErr error) error {
	u, err := unit.Load(tx, id)
	if err != nil {
		return err
	}
	if !u.Runner.Same(proc.Self()) { // It was closed by force, and another run has begun.
		return nil
	}
	u.ForgetSession()
	end := unit.Input{Trigger: unit.ProcessEnded, ExitStatus: exitStatus}
	if runErr != nil {
		end.Text = runErr.Error()
	}
	return Apply(tx, &u, end)
}
