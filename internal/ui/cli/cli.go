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
	"github.com/parley/parley/internal/sys/secret"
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
		failure := fault.From(usageError(cmd, err))
		failure.Message = secret.MaskSummary(failure.Message) // It quotes an argument, which may be a URL with a password.
		return a.exitWith(cmd, failure)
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
	return fault.From(a.invocation().ExplainSandbox(a.caller(), err, a.commandLine(a.args)))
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
		cmd, operands, err := root.Find(name)
		if err != nil {
			return args
		}
		if len(operands) == 0 {
			return append(name, flag)
		}
		_, isUnknown := errors.AsType[unknownCommandError](cmd.ValidateArgs(operands))
		if isUnknown && !slices.Contains(parsersCommands, name[0]) {
			return name // With the flag, the parser would print the group's help and succeed.
		}
	}
	return args
}

// parsersCommands are those that the parser adds by itself, as it runs.
var parsersCommands = []string{"help", "completion", cobra.ShellCompRequestCmd, cobra.ShellCompNoDescRequestCmd}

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
