package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/team/setup"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

func (a *program) initCommand() *cobra.Command {
	cmd := leaf("init", `Install hooks and skills into the agent CLIs that are found

In a settings file it adds only its own entries, and if any file does not parse it writes
nothing. A second run changes nothing.`,
		"parley init --owner maintainer\nparley init --harness codex --dry-run\nparley init --remove", cobra.NoArgs)
	var options app.InitOptions
	cmd.Flags().StringSliceVar(&options.Setup.Harnesses, "harness", nil, "only the harness with this `name`; may be repeated")
	cmd.Flags().StringVar(&options.Owner, "owner", "", "make your mailbox, with this `handle`")
	cmd.Flags().BoolVar(&options.Setup.MCP, "mcp", false, "register parley's MCP server too")
	cmd.Flags().BoolVar(&options.Setup.DryRun, "dry-run", false, "say what would change, and change nothing")
	cmd.Flags().BoolVar(&options.Setup.Remove, "remove", false, "take out what was installed")
	verbose := cmd.Flags().Bool("verbose", false, "name each file that is changed")
	return withoutHub(cmd, func([]string) error {
		if *verbose || options.Setup.DryRun {
			return a.runInit(options, a.printChanges)
		}
		return a.runInit(options, a.printChangeCounts)
	})
}

func (a *program) runInit(options app.InitOptions, printChanges func(setup.Report, setup.Options)) error {
	options.Setup.Version = Version()
	options.AskForOwner = func() (string, error) {
		return a.ask("Agents report to a mailbox of yours. Name it, such as with your first name: ")
	}
	result, err := app.Init(a.ctx, a.invocation(), options)
	if err != nil {
		return err
	}
	if len(result.Owners) > 1 {
		a.warnf("warning: the owners are %s, so each report now needs --owner or PARLEY_OWNER; "+
			"a person removes one with: parley unit close NAME", strings.Join(unit.Handles(result.Owners), ", "))
	}
	return a.result(result.Report, func() {
		printChanges(result.Report, options.Setup)
		a.printInit(result.Report)
	})
}

func (a *program) printChanges(report setup.Report, options setup.Options) {
	for _, change := range report.Changes {
		if options.DryRun {
			a.linef("would %s %s", change.Action, change.Path)
		} else {
			a.linef("%sd %s", change.Action, change.Path) // Every action ends in e, as "create" does.
		}
	}
}

func (a *program) printChangeCounts(report setup.Report, _ setup.Options) {
	counts := map[setup.Action]int{}
	for _, change := range report.Changes {
		counts[change.Action]++
	}
	var parts []string
	for _, action := range []setup.Action{setup.Create, setup.Update, setup.Delete} {
		if counts[action] > 0 {
			parts = append(parts, string(action)+"d "+text.Count(counts[action], "file"))
		}
	}
	if len(parts) > 0 {
		a.linef("%s for %s", strings.Join(parts, ", "), strings.Join(report.Harnesses, ", "))
	}
}

func (a *program) printInit(report setup.Report) {
	switch {
	case len(report.Harnesses) == 0:
		a.linef("no agent CLI is on the PATH; name one with --harness")
	case len(report.Changes) == 0:
		a.linef("nothing to change for %s", strings.Join(report.Harnesses, ", "))
	}
	if report.Owner != "" {
		a.linef("the mailbox %s is ready", report.Owner)
	}
	a.printBullets("Still there, for you to delete:", report.Remains)
	a.printBullets("Left for you:", report.Steps)
}

// printBullets prints a list under a title, or nothing if the list is empty.
func (a *program) printBullets(title string, items []string) {
	if len(items) == 0 {
		return
	}
	a.linef("\n%s", title)
	for _, item := range items {
		a.linef("- %s", item)
	}
}
