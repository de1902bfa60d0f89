package setup

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/team/hook"
	"github.com/parley/parley/internal/text"
)

// harnessChecks are a harness's: its version, and each account that was set up.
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
	_, statErr := os.Stat(in.receipt.Home)
	isCurrent := in.receipt.Home == in.Home(in.CurrentAccount())
	if !isCurrent && (statErr != nil || !in.isReachable()) {
		return []Finding{{Name: in.Name, Status: Note, Detail: "it was set up, but its directory is gone or no longer used"}}
	}
	program, err := Program()
	if err != nil {
		return []Finding{problem(in.Name, err)}
	}
	var e edits
	plan, err := o.stage(&e, in, program)
	if err != nil {
		return []Finding{problem(in.Name, err)}
	}
	if changes := e.changes(); len(changes) > 0 {
		detail := fmt.Sprintf("%s missing or out of date, such as %s", text.Count(len(changes), "file"), changes[0].Path)
		return []Finding{{Name: in.Name, Status: Problem, Detail: detail, Fix: in.command("init", "--harness", in.Name)}}
	}
	dir, err := os.Getwd()
	if err != nil {
		return []Finding{problem(in.Name, err)}
	}

	var findings []Finding
	hooksRun := true
	if plan.Check != nil {
		for _, obstacle := range plan.Check(ctx, harness.Session{Dir: dir, Env: in.Environ(in.receipt.Account), Args: args}) {
			finding := Finding{Name: in.Name + " " + string(obstacle.Topic), Status: Problem, Detail: obstacle.Detail, Fix: obstacle.Fix}
			if obstacle.Minor {
				finding.Status = Note
			} else if obstacle.Topic == harness.HooksTopic {
				hooksRun = false
			}
			findings = append(findings, finding)
		}
	}
	if !hooksRun { // That they once fired would mislead.
		return findings
	}
	return append([]Finding{checkFired(in, plan)}, findings...)
}

// usesLoginShell reports whether any account of a harness may run its commands in one.
func usesLoginShell(ctx context.Context, h harness.Harness, args []string) bool {
	current, others, _ := installations(h) // harnessChecks reports a failure.
	for _, in := range append(others, current) {
		uses := h.Setup(harness.Site{Account: in.receipt.Account}).UsesLoginShell
		dir, _ := os.Getwd() // So does checkInstallation.
		if uses != nil && uses(ctx, harness.Session{Dir: dir, Env: h.Environ(in.receipt.Account), Args: args}) {
			return true
		}
	}
	return false
}

func checkFired(in installation, plan harness.Plan) Finding {
	var fired []string
	ever := false
	for _, event := range in.Hooks.Events {
		when := "never"
		if at := hook.LastFired(in.Harness, in.receipt.Account, event.Name); !at.IsZero() {
			when = text.Age(time.Since(at)) + " ago"
			ever = true
		}
		fired = append(fired, event.Name+" "+when)
	}
	if ever {
		return Finding{Name: in.Name, Status: OK, Detail: "hooks last fired: " + strings.Join(fired, ", ")}
	}
	return Finding{
		Name: in.Name, Status: Note, Detail: "hooks and skills are installed, but no hook has fired yet",
		Fix: strings.Join(append(plan.Steps, "send it a prompt"), "; then "),
	}
}
