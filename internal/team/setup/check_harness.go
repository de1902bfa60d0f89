package setup

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/team/hook"
	"github.com/parley/parley/internal/text"
)

// harnessChecks returns the checks of a harness's version and of each of its accounts.
// The args are the extra arguments that the user's settings give the harness.
func harnessChecks(h harness.Harness, o Options, args []string) []Check {
	current, others, err := installations(h)
	if err != nil {
		return []Check{func(context.Context) []Finding { return []Finding{problem(h.Name, err)} }}
	}
	checks := []Check{func(ctx context.Context) []Finding { return []Finding{checkVersion(ctx, h)} }}
	for _, in := range append([]installation{current}, others...) {
		checks = append(checks, func(ctx context.Context) []Finding {
			findings := checkInstallation(ctx, in, o, args)
			if len(others) > 0 {
				for i := range findings {
					findings[i].Account = in.receipt.Home
				}
			}
			return findings
		})
	}
	return checks
}

func checkInstallation(ctx context.Context, in installation, o Options, args []string) []Finding {
	if isAbandoned(in) {
		return []Finding{{Name: in.Name, Status: Note, Detail: "it was set up, but its directory is gone or no longer used"}}
	}
	program, err := Program()
	if err != nil {
		return []Finding{problem(in.Name, err)}
	}
	plan := o.plan(in, program)
	var staged changeSet
	if err := staged.install(in, plan); err != nil {
		return []Finding{problem(in.Name, err)}
	}
	if changes := staged.list(); len(changes) > 0 {
		detail := fmt.Sprintf("%s missing or out of date, such as %s", text.Count(len(changes), "file"), changes[0].Path)
		return []Finding{{Name: in.Name, Status: Problem, Detail: detail, Fix: in.command("init", "--harness", in.Name)}}
	}
	dir, err := os.Getwd()
	if err != nil {
		return []Finding{problem(in.Name, err)}
	}

	var obstacles []harness.Obstacle
	if plan.Check != nil {
		obstacles = plan.Check(ctx, in.session(dir, args))
	}
	var findings []Finding
	// If the hooks cannot run now, saying when they last fired would mislead.
	if !slices.ContainsFunc(obstacles, blocksHooks) {
		findings = append(findings, checkFired(in, plan))
	}
	for _, note := range staged.notes() {
		findings = append(findings, Finding{Name: in.Name + " skills", Status: Note, Detail: note})
	}
	for _, obstacle := range obstacles {
		finding := Finding{Name: in.Name + " " + string(obstacle.Topic), Status: Problem, Detail: obstacle.Detail, Fix: obstacle.Fix}
		if obstacle.Minor {
			finding.Status = Note
		}
		findings = append(findings, finding)
	}
	return findings
}

// isAbandoned reports whether an account other than the current one has lost its directory.
func isAbandoned(in installation) bool {
	if in.receipt.Home == in.Home(in.CurrentAccount()) {
		return false
	}
	_, err := os.Stat(in.receipt.Home)
	return err != nil || !in.isReachable()
}

func blocksHooks(obstacle harness.Obstacle) bool {
	return obstacle.Topic == harness.HooksTopic && !obstacle.Minor
}

// session describes a session of the installation's account.
func (in installation) session(dir string, args []string) harness.Session {
	return harness.Session{Dir: dir, Env: in.Environ(in.receipt.Account), Args: args}
}

// usesLoginShell reports whether any account of a harness may run commands in a login shell.
func usesLoginShell(ctx context.Context, h harness.Harness, args []string) bool {
	current, others, err := installations(h)
	if err != nil {
		return false // harnessChecks reports this error.
	}
	dir, _ := os.Getwd() // checkInstallation reports this error.
	for _, in := range append(others, current) {
		plan := h.Setup(harness.SetupOptions{Account: in.receipt.Account})
		if plan.UsesLoginShell != nil && plan.UsesLoginShell(ctx, in.session(dir, args)) {
			return true
		}
	}
	return false
}

// checkFired reports when each of an installation's hooks last fired.
func checkFired(in installation, plan harness.Plan) Finding {
	var descriptions []string
	anyFired := false
	for _, event := range in.Hooks.Events {
		when := "never"
		if firedAt := hook.LastFired(in.Harness, in.receipt.Account, event.Name); !firedAt.IsZero() {
			when = text.Age(time.Since(firedAt)) + " ago"
			anyFired = true
		}
		descriptions = append(descriptions, event.Name+" "+when)
	}
	if anyFired {
		return Finding{Name: in.Name, Status: OK, Detail: "hooks last fired: " + strings.Join(descriptions, ", ")}
	}
	return Finding{
		Name:   in.Name,
		Status: Note,
		Detail: "hooks and skills are installed, but no hook has fired yet",
		Fix:    strings.Join(append(plan.Steps, "send it a prompt"), "; then "),
	}
}
