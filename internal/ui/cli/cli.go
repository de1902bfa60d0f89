// Package cli is parley's command line. It parses, calls and prints; every rule is
// in the package of its capability.
package cli

import (
	"cmp"
	"context"
	"errors"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/caller"
)

// version is set by the linker for a release.
var version string

// Version is this binary's version.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

// program is one run of the program.
type program struct {
	printer
	ctx     context.Context
	hubFlag string
	verb    string // such as "mail send"
	started bool   // the command line has been parsed
	status  int    // another program's, to pass on

	app *app.App // once connect has opened the hub
}

// verbs are the top-level commands, in the order of the help.
var verbs = []struct {
	name, group string
	build       func(*program) *cobra.Command
}{
	{"mail", "talk", (*program).mailCommand},
	{"report", "talk", (*program).reportCommand},
	{"decision", "talk", (*program).decisionCommand},
	{"unit", "work", (*program).unitCommand},
	{"dispatch", "work", (*program).dispatchCommand},
	{"run", "work", (*program).runCommand},
	{"spar", "work", (*program).sparCommand},
	{"commit", "work", (*program).commitCommand},
	{"top", "see", (*program).topCommand},
	{"status", "see", (*program).statusCommand},
	{"event", "see", (*program).eventCommand},
	{"agent", "see", (*program).agentCommand},
	{"modes", "see", (*program).modesCommand},
	{"host-detect", "see", (*program).hostCommand},
	{"init", "keep", (*program).initCommand},
	{"doctor", "keep", (*program).doctorCommand},
	{"hub", "keep", (*program).hubCommand},
	{"watch", "keep", (*program).watchCommand},
	{"mcp", "keep", (*program).mcpCommand},
	{"hook", "keep", (*program).hookCommand},
}

// Root is the whole command tree, for the manual.
func Root() *cobra.Command { return new(program).root("") }

// root builds the tree, or if only names a verb, just that branch: hooks start
// this program at every turn.
func (a *program) root(only string) *cobra.Command {
	root := &cobra.Command{
		Use: "parley", Short: "Mail, wake-ups, evidence and approvals between coding agents and their person",
		Long: `parley lets coding agents from different vendors, and the person who runs them, work
together without taking each other's word for anything.

Exit codes: 0 done, 1 failed, 2 usage, 3 not found, 4 conflict, 5 refused by a rule,
6 effect not confirmed or peer unavailable, 7 timed out.`,
		Example:       indent("parley init\nparley unit spawn --harness codex --worktree --brief 'Fix the flaky test.'\nparley top"),
		SilenceErrors: true, SilenceUsage: true, DisableAutoGenTag: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			a.verb = strings.TrimPrefix(cmd.CommandPath(), "parley ")
			a.started = true
			return nil
		},
	}
	root.PersistentFlags().StringVar(&a.hubFlag, "hub", "", "the hub: a `directory` or a postgres:// URL")
	root.PersistentFlags().Var((*formatValue)(&a.json), "format", "text or json")
	root.AddGroup(&cobra.Group{ID: "talk", Title: "Talk:"}, &cobra.Group{ID: "work", Title: "Work:"},
		&cobra.Group{ID: "see", Title: "See:"}, &cobra.Group{ID: "keep", Title: "Set up and keep:"})
	for _, verb := range verbs {
		if only == "" || only == verb.name {
			cmd := verb.build(a)
			cmd.GroupID = verb.group
			root.AddCommand(cmd)
		}
	}
	if only == "" {
		root.Version = Version()
	}
	root.CompletionOptions.DisableDefaultCmd = only != ""
	return root
}

// Main runs a command line, and gives the exit status.
func Main(args []string) int {
	a := &program{printer: newPrinter(), ctx: context.Background()}
	only := ""
	for _, verb := range verbs {
		if len(args) > 0 && verb.name == args[0] {
			only = verb.name
		}
	}
	root := a.root(only)
	root.SetArgs(args)
	root.SetOut(a.out)
	cmd, err := root.ExecuteC()
	if a.app != nil {
		a.app.Finish()
	}
	if err != nil && !a.started {
		err = fault.New(fault.Usage, "%s", strings.Join(strings.Fields(err.Error()), " ")).WithHint("see: %s --help", cmd.CommandPath())
		a.json = a.json || slices.Contains(args, "--format=json") || strings.Contains(strings.Join(args, "\x00"), "--format\x00json")
	}
	if err = cmp.Or(err, a.flush()); err == nil {
		return a.status
	}
	_ = a.flush() // What came before the failure.
	a.fail(fault.From(err))
	if cmd.Name() == "hook" {
		return 0
	}
	return int(fault.From(err).Code)
}

// leaf is a command that runs. The first line of help is its summary.
func leaf(use, help, example string, args cobra.PositionalArgs) *cobra.Command {
	short, _, _ := strings.Cut(help, "\n")
	return &cobra.Command{Use: use, Short: short, Long: help, Example: indent(example), Args: args}
}

// group is a command that only holds others.
func group(name, help, example string, commands ...*cobra.Command) *cobra.Command {
	cmd := leaf(name, help, example, func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		unknown := "unknown command " + cmd.Name() + " " + args[0]
		if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
			unknown += "; did you mean " + strings.Join(near, " or ") + "?"
		}
		return errors.New(unknown)
	})
	cmd.SuggestionsMinimumDistance = 2
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	cmd.AddCommand(commands...)
	return cmd
}

func indent(lines string) string { return "  " + strings.ReplaceAll(lines, "\n", "\n  ") }

// local makes cmd run fn, which needs no hub.
func local(cmd *cobra.Command, fn func(args []string) error) *cobra.Command {
	cmd.RunE = func(_ *cobra.Command, args []string) error { return fn(args) }
	return cmd
}

// connected makes cmd run fn once the hub is open and the caller known.
func (a *program) connected(cmd *cobra.Command, fn func(args []string) error) *cobra.Command {
	return local(cmd, func(args []string) error {
		if err := a.connect(); err != nil {
			return err
		}
		return fn(args)
	})
}

// preapproved reports whether the verb is one that an agent may run unasked.
func (a *program) preapproved() bool {
	return slices.ContainsFunc(harness.Preapproved(), func(verb string) bool { return strings.HasPrefix(a.verb+" ", verb+" ") })
}

func here() caller.Origin { return caller.Here() }

func (a *program) location() (settings config.Config, location string, err error) {
	if settings, err = config.Load(); err == nil {
		location, err = settings.HubLocation(a.hubFlag)
	}
	return settings, location, err
}

// connect opens the hub, which is left for the end of the process to close.
func (a *program) connect() error {
	origin := here()
	if a.hubFlag != "" && origin.InAgent() && a.preapproved() {
		return fault.New(fault.Refused, "an agent may not choose the hub for %s", a.verb).WithHint("leave --hub out")
	}
	connection, err := app.Connect(a.ctx, app.Options{HubFlag: a.hubFlag, OnWait: func(what string) { a.warnf("waiting for %s", what) }})
	if err != nil {
		return err
	}
	a.app, err = connection.As(a.ctx, origin)
	return err
}

// caller is who is calling, as far as is known without the hub if that is not open.
func (a *program) caller() caller.Principal {
	if a.app == nil {
		return caller.WithoutHub(here())
	}
	return a.app.Caller()
}

// catchSignals turns an interrupt into the end of a.ctx, for a command that has
// something to clean up.
func (a *program) catchSignals() {
	a.ctx = proc.CatchSignals(a.ctx)
}

// untilInterrupted runs a command whose normal end is an interrupt.
func (a *program) untilInterrupted(fn func() error) error {
	a.catchSignals()
	if err := fn(); a.ctx.Err() == nil {
		return err
	}
	return nil
}
