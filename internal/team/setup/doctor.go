package setup

import (
	"context"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/wake"
)

// checkTimeout is how long doctor waits for all of its checks.
const checkTimeout = 40 * time.Second

// registerOwner is the fix for a hub that has no owner.
const registerOwner = "parley unit register --standing --handle NAME"

// Status is how a check came out.
type Status string

// Only a Problem makes doctor fail.
const (
	OK      Status = "ok"
	Note    Status = "note"    // parley works, with a limit or without proof
	Problem Status = "problem" // it does not work, or doctor cannot tell whether it does
)

// Finding is the result of one of doctor's checks.
type Finding struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
	// Account is the directory that the finding concerns, if the harness has several accounts.
	Account string `json:"account,omitempty"`
}

// Check is one of doctor's checks. It runs beside the others, and returns when its
// context ends.
type Check func(context.Context) []Finding

func problem(name string, err error) Finding {
	described := fault.From(err)
	return Finding{Name: name, Status: Problem, Detail: described.Message, Fix: described.Hint}
}

// DoctorOptions say what Doctor checks.
type DoctorOptions struct {
	Settings config.Config
	Hub      string // the hub's location
	Version  string // this binary's version
	Origin   caller.Origin
	// More are the checks of the packages above this one.
	More []Check
}

// BadSettings is doctor's only finding if the user's settings cannot be read.
func BadSettings(err error) Finding { return problem("config", err) }

// Doctor checks the set-up. It changes no harness's settings, and starts no supervisor.
func Doctor(ctx context.Context, options DoctorOptions) []Finding {
	found := foundHarnesses()
	checks := append(machineChecks(options, found), options.More...)

	// The hub comes first, since opening creates it, and other checks try to reach it.
	var findings []Finding
	h, err := hub.Open(ctx, options.Hub)
	if err != nil {
		findings = []Finding{problem("hub", err)}
	} else {
		defer h.Close()
		findings = checkHub(ctx, h)
		waker := wake.New(wake.Options{Hub: h, Config: options.Settings})
		checks = append(checks,
			func(ctx context.Context) []Finding { return checkSupervisor(ctx, waker, options.Origin) },
			func(ctx context.Context) []Finding { return checkUnits(ctx, waker) })
	}

	findings = append(findings, runChecks(ctx, checks)...)
	if len(found) == 0 {
		findings = append(findings, Finding{Name: "harness", Status: Note, Detail: "no agent CLI is on the PATH"})
	}
	offerOneInit(findings, found)
	return findings
}

// offerOneInit gives one fix to a missing owner and the harnesses that are not set up, if there are both.
func offerOneInit(findings []Finding, found []harness.Harness) {
	const initAll = "parley init --owner NAME"
	owner := slices.IndexFunc(findings, func(f Finding) bool { return f.Fix == registerOwner })
	if owner < 0 {
		return
	}
	for i, finding := range findings {
		isMendedByInit := func(h harness.Harness) bool { return finding.Fix == "parley init --harness "+h.Name }
		if slices.ContainsFunc(found, isMendedByInit) {
			findings[i].Fix = initAll
			findings[owner].Fix = initAll
		}
	}
}

// machineChecks are the checks of this machine's programs and files.
func machineChecks(options DoctorOptions, found []harness.Harness) []Check {
	settings := options.Settings
	checks := []Check{
		func(context.Context) []Finding { return checkMachineID() },
		func(ctx context.Context) []Finding { return checkPath(ctx, found, settings) },
		checkTmux,
		func(context.Context) []Finding { return checkNotify(settings) },
		func(ctx context.Context) []Finding { return checkTrash(ctx, options.Origin.Dir) },
	}
	expected := Options{Hub: options.Hub, Version: options.Version}
	for _, h := range found {
		checks = append(checks, harnessChecks(h, expected, settings.Harness[h.Name].Args)...)
	}
	return checks
}

// runChecks runs the checks concurrently, and returns their findings in order.
func runChecks(ctx context.Context, checks []Check) []Finding {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	findings := make([][]Finding, len(checks))
	var running sync.WaitGroup
	for i, check := range checks {
		running.Go(func() { findings[i] = check(ctx) })
	}
	running.Wait()
	return slices.Concat(findings...)
}

// checkMachineID has a finding only if this machine has no id.
func checkMachineID() []Finding {
	if proc.HasMachineID() {
		return nil
	}
	return []Finding{{
		Name:   "machine id",
		Status: Problem,
		Detail: config.MachineIDFile() + " can be neither read nor made, so parley may not know whether an agent is still running",
		Fix:    "make that file readable, or delete it if it is empty; make its directory writable",
	}}
}

func checkPath(ctx context.Context, found []harness.Harness, settings config.Config) []Finding {
	if !isOnPath() {
		return []Finding{{
			Name:   "path",
			Status: Problem,
			Detail: "this binary is not the parley on the PATH",
			Fix:    "put its directory first on your PATH",
		}}
	}
	anyUsesLoginShell := func() bool {
		return slices.ContainsFunc(found, func(h harness.Harness) bool { return usesLoginShell(ctx, h, settings.Harness[h.Name].Args) })
	}
	return checkLoginShell(ctx, anyUsesLoginShell)
}

func checkNotify(settings config.Config) []Finding {
	if len(settings.Notify) == 0 {
		return nil
	}
	if _, err := exec.LookPath(settings.Notify[0]); err != nil {
		return []Finding{{Name: "notify", Status: Problem, Detail: err.Error(), Fix: "correct notify in " + config.File()}}
	}
	return nil
}

func checkHub(ctx context.Context, h *hub.Hub) []Finding {
	// A write transaction proves that the hub can be written.
	var owners []unit.Unit
	err := h.Write(ctx, func(tx *hub.Tx) (err error) {
		owners, err = unit.Owners(tx)
		return err
	})
	if err != nil {
		return []Finding{problem("hub", err)}
	}
	owner := Finding{Name: "owner", Status: OK, Detail: strings.Join(unit.Handles(owners), ", ")}
	if len(owners) == 0 {
		owner.Status = Problem
		owner.Detail = "there is none, so reports have nowhere to go"
		owner.Fix = registerOwner
	}
	return []Finding{{Name: "hub", Status: OK, Detail: h.String()}, owner}
}
