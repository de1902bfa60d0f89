package dispatch

import (
	"cmp"
	"fmt"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/team/spawn"
	"github.com/parley/parley/internal/work/role"
)

// Choice is how a caller names a worker: by a role, a harness, or both.
type Choice struct {
	Role string
	// RoleDir, if set, is the only directory in which to look for the role.
	RoleDir string
	Harness string
	harness.Tuning
}

// Worker is who is to do the work: a role, a harness, or a role on a harness.
type Worker struct {
	// Role is zero for a bare harness.
	Role    role.Role
	Harness string
	harness.Tuning
}

// withDefaults fills in what the caller left out, from the role and then from the caller's own harness.
func (w Worker) withDefaults(callersHarness string) Worker {
	w.Harness = harness.ShortName(cmp.Or(w.Harness, w.Role.Harness, callersHarness))
	harnessHasRolesModel := w.Role.Harness == "" || w.Role.Harness == w.Harness
	if harnessHasRolesModel {
		w.Model = cmp.Or(w.Model, w.Role.Model)
	}
	w.Effort = cmp.Or(w.Effort, w.Role.Effort)
	return w
}

// briefWithRole puts the role's instructions before the task.
func (w Worker) briefWithRole(task string) string {
	if w.Role.Instructions == "" {
		return task
	}
	task = cmp.Or(task, "None yet: wait for mail.")
	return fmt.Sprintf("Your role is %s.\n\n%s\n\nYour task:\n\n%s", w.Role.Name, w.Role.Instructions, task)
}

// SpawnRequest completes r, so that it starts the worker in a pane with its role's
// instructions and restrictions.
func (d Dispatcher) SpawnRequest(w Worker, r spawn.Request) (spawn.Request, error) {
	if w.Role.Name != "" {
		w = w.withDefaults(d.Caller.Host.Name)
	}
	r.Harness = w.Harness
	r.Tuning = w.Tuning
	r.Brief = w.briefWithRole(r.Brief)
	if !w.isRestricted() || w.Harness == "" { // Spawn refuses a request with no harness.
		return r, nil
	}

	h, err := harness.Find(d.Config, w.Harness)
	if err != nil {
		return spawn.Request{}, err
	}
	restricting, err := w.paneRestrictions(h)
	if err != nil {
		return spawn.Request{}, err
	}
	if h.TUI.RequireServer != nil {
		if err := h.TUI.RequireServer(); err != nil {
			return spawn.Request{}, err
		}
	}
	r.Args = append(r.Args, restricting...)
	r.Brief += "\n\nIf you have no shell, read mail, ack and report with parley's MCP tools."
	return r, nil
}
