package cli

import (
	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/team/setup"
	"github.com/parley/parley/internal/text"
)

type doctorOptions struct {
	hubID bool
	log   bool
	unit  string
}

func (a *program) doctorCommand() *cobra.Command {
	cmd := leaf("doctor [--log [UNIT]]", `Check that parley is set up correctly, and say how to fix what is not

It checks the database and each agent CLI, and shows when their hooks last ran. The exit code is 1
if it finds a problem.`,
		"parley doctor\nparley doctor --log fixer", cobra.MaximumNArgs(1))
	var options doctorOptions
	cmd.Flags().BoolVar(&options.log, "log", false, "print the log of hooks, wake-ups and exits instead, for one UNIT if you name it")
	cmd.Flags().BoolVar(&options.hubID, "hub-id", false, "only print a digest of the hub's location")
	cmd.Flags().Lookup("hub-id").Hidden = true
	return withoutHub(cmd, func(args []string) error {
		if len(args) > 0 {
			options.unit = args[0]
		}
		return a.runDoctor(options)
	})
}

func (a *program) runDoctor(options doctorOptions) error {
	switch {
	case options.hubID:
		return a.printHubID()
	case options.log:
		return a.printLog(options.unit)
	case options.unit != "":
		return fault.New(fault.Usage, "doctor takes a unit only with --log").WithHint("run: parley doctor --log %s", text.Shell(options.unit))
	}
	findings := app.Doctor(a.ctx, a.hubFlag, Version())
	problems := countProblems(findings)
	printErr := a.result(object{"checks": findings, "ok": problems == 0}, func() { a.printFindings(findings) })
	if problems > 0 {
		return fault.New(fault.Failed, "found %s", text.Count(problems, "problem"))
	}
	return printErr
}

func countProblems(findings []setup.Finding) int {
	count := 0
	for _, finding := range findings {
		if finding.Status == setup.Problem {
			count++
		}
	}
	return count
}

func (a *program) printFindings(findings []setup.Finding) {
	for _, finding := range findings {
		name := finding.Name
		if finding.Account != "" {
			name += " (" + finding.Account + ")"
		}
		a.linef("%-8s%s: %s", finding.Status, name, text.Hang(finding.Detail))
		if finding.Fix != "" {
			a.linef("        fix: %s", text.Hang(finding.Fix))
		}
	}
}

func (a *program) printLog(unitName string) error {
	log, err := app.ReadLog(a.hubFlag, unitName)
	if err != nil {
		return err
	}
	if log.UnitIsAbsent {
		a.warnf("nothing has been logged about %q", unitName)
	}
	log.Lines = orEmpty(log.Lines)
	return a.result(log, func() {
		if len(log.Lines) == 0 && unitName == "" {
			a.linef("nothing has been logged")
		}
		for _, line := range log.Lines {
			a.linef("%s", line)
		}
	})
}

func (a *program) printHubID() error {
	id, err := app.HubID(a.hubFlag)
	if err != nil {
		return err
	}
	a.linef("%s", id)
	return nil
}
