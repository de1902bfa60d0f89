// Package cli is parley's command line. It parses, calls package app and prints.
package cli

import (
	"context"
	"errors"
	"runtime/debug"
	"slices"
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
	a := &program{printer: newPrinter(), ctx: context.Background(), args: args}
	root := a.root(args)
	root.SetArgs(endAtHelp(root, args))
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
	case err != nil && cmd.Name() != "hook":
		return a.exitWith(cmd, a.explain(err))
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

// explain describes a command's error, with the part that the caller's sandbox had in it.
func (a *program) explain(err error) *fault.Error {
	return fault.From(a.caller().ExplainSandbox(err, a.commandLine(a.args)))
}

// usageError puts an error from the parser on one line, and points to the help.
func usageError(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[unknownCommandError](err); ok {
		return unknown.withSuggestions()
	}
	oneLine := strings.Join(strings.Fields(err.Error()), " ")
	failure := fault.New(fault.Usage, "%s", oneLine).WithHint("see: %s --help", cmd.CommandPath())
	if example, _, _ := strings.Cut(strings.TrimSpace(cmd.Example), "\n"); example != "" {
		failure.Hint += ", or follow this example: " + example
	}
	return failure
}

// endAtHelp drops whatever follows a --help or --version that comes straight after a command's
// name. init pre-approves command lines that begin so, and a later --help=false would run the command.
func endAtHelp(root *cobra.Command, args []string) []string {
	firstFlag := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") })
	if firstFlag < 0 {
		return args
	}
	name := args[:firstFlag:firstFlag]
	for _, flag := range []string{"--help", "--version"} {
		if !strings.HasPrefix(args[firstFlag], flag) {
			continue
		}
		if _, operands, err := root.Find(name); err == nil && len(operands) == 0 {
			return append(name, flag)
		}
	}
	return args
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
func Root() *cobra.Command { return new(program).root(nil) }

// root builds the command tree. If args begin with a command's name, it builds only that
// command: hooks start this program at every turn, and the rest would add a twentieth to each.
func (a *program) root(args []string) *cobra.Command {
	root := &cobra.Command{
		Use:   "parley",
		Short: "Mail, wake-ups, evidence and approvals between coding agents and their person",
		Long: `parley lets coding agents from different vendors, and the person who runs them, work
together without taking each other's word for anything.

Exit codes: 0 done, 1 failed, 2 usage, 3 not found, 4 conflict, 5 refused by a rule,
6 effect not confirmed or peer unavailable, 7 timed out.`,
		Example:           indent("parley init\nparley unit spawn --harness codex --worktree --brief 'Fix the flaky test.'\nparley top"),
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
	root.SetFlagErrorFunc(blameCommandFirst)

	for _, c := range commands {
		if len(args) > 0 && args[0] == c.name {
			root.CompletionOptions.DisableDefaultCmd = true
			root.AddCommand(c.build(a))
			return root
		}
	}
	root.Version = Version()
	for _, c := range commands {
		if !root.ContainsGroup(c.section) {
			root.AddGroup(&cobra.Group{ID: c.section, Title: c.section + ":"})
		}
		cmd := c.build(a)
		cmd.GroupID = c.section
		root.AddCommand(cmd)
	}
	catchVerbsWithoutGroup(root, args)
	return root
}

// commands are the top-level ones, with the section of the help that lists each.
var commands = []struct {
	name    string
	section string
	build   func(*program) *cobra.Command
}{
	{"mail", "Talk", (*program).mailCommand},
	{"report", "Talk", (*program).reportCommand},
	{"decision", "Talk", (*program).decisionCommand},
	{"task", "Work", (*program).taskCommand},
	{"unit", "Work", (*program).unitCommand},
	{"dispatch", "Work", (*program).dispatchCommand},
	{"run", "Work", (*program).runCommand},
	{"spar", "Work", (*program).sparCommand},
	{"roundtable", "Work", (*program).roundtableCommand},
	{"commit", "Work", (*program).commitCommand},
	{"land", "Work", (*program).landCommand},
	{"diff", "See", (*program).diffCommand},
	{"top", "See", (*program).topCommand},
	{"digest", "See", (*program).digestCommand},
	{"status", "See", (*program).statusCommand},
	{"event", "See", (*program).eventCommand},
	{"agent", "See", (*program).agentCommand},
	{"modes", "See", (*program).modesCommand},
	{"host-detect", "See", (*program).hostCommand},
	{"init", "Set up and keep", (*program).initCommand},
	{"doctor", "Set up and keep", (*program).doctorCommand},
	{"notify", "Set up and keep", (*program).notifyCommand},
	{"hub", "Set up and keep", (*program).hubCommand},
	{"watch", "Set up and keep", (*program).watchCommand},
	{"mcp", "Set up and keep", (*program).mcpCommand},
	{"hook", "Set up and keep", (*program).hookCommand},
}
