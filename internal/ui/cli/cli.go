// Package cli is parley's command line. It parses, calls package app and prints.
package cli

import (
	"context"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/fault"
)

// version is set by the linker for a release.
var version string

// Version is this binary's version.
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return ""
}

// Main runs a command line, and gives the exit status.
func Main(args []string) int {
	a := &program{printer: newPrinter(), ctx: context.Background()}
	root := a.root()
	root.SetArgs(args)
	root.SetOut(a.out)
	cmd, err := root.ExecuteC()
	if a.app != nil {
		a.app.Finish()
	}
	flushErr := a.flush() // What a command printed before it failed is still shown.

	switch {
	case err != nil && !a.parsed:
		// Parsing may have stopped before it reached --format.
		a.json = a.json || asksForJSON(args)
		return a.exitWith(cmd, usageError(cmd, err))
	case err != nil:
		return a.exitWith(cmd, err)
	case flushErr != nil:
		return a.exitWith(cmd, flushErr)
	}
	return a.status
}

// exitWith prints the error that ends a command, and gives the exit status.
func (a *program) exitWith(cmd *cobra.Command, err error) int {
	failure := fault.From(err)
	a.fail(failure)
	if cmd.Name() == "hook" { // Any other status would disturb the agent.
		return 0
	}
	return int(failure.Code)
}

// usageError puts an error from the parser on one line, and points to the help.
func usageError(cmd *cobra.Command, err error) error {
	oneLine := strings.Join(strings.Fields(err.Error()), " ")
	return fault.New(fault.Usage, "%s", oneLine).WithHint("see: %s --help", cmd.CommandPath())
}

func asksForJSON(args []string) bool {
	previous := ""
	for _, arg := range args {
		if arg == "--format=json" || (previous == "--format" && arg == "json") {
			return true
		}
		previous = arg
	}
	return false
}

// Root is the whole command tree, for the manual.
func Root() *cobra.Command { return new(program).root() }

func (a *program) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "parley",
		Short: "Mail, wake-ups, evidence and approvals between coding agents and their person",
		Long: `parley lets coding agents from different vendors, and the person who runs them, work
together without taking each other's word for anything.

Exit codes: 0 done, 1 failed, 2 usage, 3 not found, 4 conflict, 5 refused by a rule,
6 effect not confirmed or peer unavailable, 7 timed out.`,
		Example:           indent("parley init\nparley unit spawn --harness codex --worktree --brief 'Fix the flaky test.'\nparley top"),
		Version:           Version(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		DisableAutoGenTag: true,
		PersistentPreRun: func(cmd *cobra.Command, _ []string) {
			a.command = strings.TrimPrefix(cmd.CommandPath(), "parley ")
			a.parsed = true
		},
	}
	root.PersistentFlags().StringVar(&a.hubFlag, "hub", "", "the hub: a `directory` or a postgres:// URL")
	root.PersistentFlags().Var((*formatValue)(&a.json), "format", "text or json")

	addSection(root, "Talk:", a.mailCommand(), a.reportCommand(), a.decisionCommand())
	addSection(root, "Work:", a.unitCommand(), a.dispatchCommand(), a.runCommand(), a.sparCommand(), a.commitCommand())
	addSection(root, "See:", a.topCommand(), a.statusCommand(), a.eventCommand(), a.agentCommand(), a.modesCommand(), a.hostCommand())
	addSection(root, "Set up and keep:", a.initCommand(), a.doctorCommand(), a.hubCommand(), a.watchCommand(), a.mcpCommand(), a.hookCommand())
	return root
}

// addSection adds commands that the help lists under one title.
func addSection(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}
