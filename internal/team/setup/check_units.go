package setup

import (
	"context"
	"fmt"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/team/supervisor"
	"github.com/parley/parley/internal/team/wake"
	"github.com/parley/parley/internal/text"
)

// checkUnits reports whether each idle unit on this machine could be woken now.
func checkUnits(ctx context.Context, waker *wake.Service) []Finding {
	outcomes, err := waker.CheckAll(ctx)
	if err != nil {
		return []Finding{problem("units", err)}
	}
	var findings []Finding
	for _, outcome := range outcomes {
		findings = append(findings, unitFinding(outcome))
	}
	return findings
}

func unitFinding(outcome wake.Outcome) Finding {
	name := "unit " + outcome.To
	if outcome.Reason == "" {
		return Finding{Name: name, Status: OK, Detail: "it is idle, and could be woken now"}
	}
	fix := "to see what was tried: parley doctor --log " + text.Shell(outcome.To)
	if outcome.Fix != "" {
		fix = outcome.Fix + "; " + fix
	}
	return Finding{Name: name, Status: Problem, Detail: "it could not be woken now: " + outcome.Reason, Fix: fix}
}

// checkSupervisor reports whether the supervisor is running. It has no finding if none is needed.
func checkSupervisor(ctx context.Context, waker *wake.Service, origin caller.Origin) []Finding {
	const name = "supervisor"
	needed, err := needsSupervisor(ctx, waker)
	if err != nil {
		return []Finding{problem(name, err)}
	}
	if !needed {
		return nil
	}
	principal, err := caller.Identify(ctx, waker.Hub, origin)
	if err != nil {
		return []Finding{problem(name, err)}
	}
	if principal.Sandboxed() {
		return []Finding{{Name: name, Status: Note, Detail: "one is needed, but cannot be seen from inside a sandbox"}}
	}
	if pid, found := supervisor.Await(ctx, waker.Hub); found {
		return []Finding{{Name: name, Status: OK, Detail: fmt.Sprintf("it is running, as process %d", pid)}}
	}

	// The supervisor may have finished its work, and left, since the first look.
	needed, err = needsSupervisor(ctx, waker)
	if err != nil {
		return []Finding{problem(name, err)}
	}
	if !needed {
		return nil
	}
	return []Finding{{
		Name:   name,
		Status: Problem,
		Detail: "it is not running, though there is a child to watch or a unit to wake",
		Fix:    "start it: parley watch; to see why it stopped: parley doctor --log",
	}}
}

func needsSupervisor(ctx context.Context, waker *wake.Service) (bool, error) {
	return hub.ReadValue(ctx, waker.Hub, func(tx *hub.Tx) (bool, error) { return supervisor.IsNeeded(tx, waker) })
}
