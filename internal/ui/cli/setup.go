package cli

import (
	"cmp"
	"crypto/sha256"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/archive"
	"github.com/parley/parley/internal/team/setup"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

func (a *program) initCommand() *cobra.Command {
	cmd := leaf("init", `Install hooks and skills into the agent CLIs that are found

In a settings file it adds only its own entries, and if any file does not parse it writes
nothing. A second run changes nothing.`, "parley init --owner me\nparley init --harness codex --dry-run\nparley init --remove", cobra.NoArgs)
	o := setup.Options{Version: Version()}
	cmd.Flags().StringSliceVar(&o.Harnesses, "harness", nil, "only the harness with this `name`; may be repeated")
	owner := cmd.Flags().String("owner", "", "register the standing owner with this `handle`")
	cmd.Flags().BoolVar(&o.MCP, "mcp", false, "register parley's MCP server too")
	cmd.Flags().BoolVar(&o.DryRun, "dry-run", false, "say what would change, and change nothing")
	cmd.Flags().BoolVar(&o.Remove, "remove", false, "take out what was installed")
	return local(cmd, func([]string) (err error) {
		if _, o.Hub, err = a.location(); err == nil && *owner != "" {
			err = unit.CheckHandle(*owner)
		}
		if err != nil {
			return err
		}
		report, err := setup.Run(o)
		switch {
		case err != nil || o.DryRun:
		case !o.Remove:
			err = a.settleOwner(*owner, &report)
		case hub.Exists(o.Hub) && a.connect() == nil:
			report.Remains, err = setup.Remains(a.ctx, a.app.Hub(), a.caller().Dir)
		}
		if err != nil {
			return err
		}
		return a.result(report, func() { a.printSetup(report, o.DryRun) })
	})
}

// settleOwner registers the owner that was named, or that a person names now.
func (a *program) settleOwner(name string, report *setup.Report) error {
	if err := a.connect(); err != nil {
		return err
	}
	var owners []unit.Unit
	err := a.app.Hub().Read(a.ctx, func(tx *hub.Tx) (err error) {
		owners, err = unit.Owners(tx)
		return err
	})
	if err == nil && name == "" && len(owners) == 0 && a.caller().IsPerson() {
		name, err = a.ask("Agents report to a mailbox of yours. What is it to be called? ")
	}
	if err == nil && name != "" {
		var owner unit.Unit
		owner, err = a.registerOwner(name)
		report.Owner = owner.Handle
	} else if len(owners) == 0 {
		report.Steps = append(report.Steps, "make your mailbox: parley unit register --standing --handle NAME")
	}
	return err
}

func (a *program) printSetup(r setup.Report, dryRun bool) {
	for _, c := range r.Changes {
		a.linef("%s %s", map[bool]string{true: "would " + string(c.Action), false: string(c.Action) + "d"}[dryRun], c.Path)
	}
	if len(r.Harnesses) == 0 {
		a.linef("no agent CLI is on the PATH; name one with --harness")
	} else if len(r.Changes) == 0 {
		a.linef("nothing to change for %s", strings.Join(r.Harnesses, ", "))
	}
	if r.Owner != "" {
		a.linef("%s is a standing owner", r.Owner)
	}
	if len(r.Remains) > 0 {
		a.linef("\nStill there, for you to delete:\n- %s", strings.Join(r.Remains, "\n- "))
	}
	if len(r.Steps) > 0 {
		a.linef("\nLeft for you:\n- %s", strings.Join(r.Steps, "\n- "))
	}
}

func (a *program) doctorCommand() *cobra.Command {
	cmd := leaf("doctor [--log [UNIT]]", "Check the set-up, say when each hook last fired, and name any fix", "parley doctor\nparley doctor --log fixer", cobra.MaximumNArgs(1))
	hubID := cmd.Flags().Bool("hub-id", false, "only print a digest of the hub's location")
	cmd.Flags().Lookup("hub-id").Hidden = true
	showLog := cmd.Flags().Bool("log", false, "print what the supervisor and the hooks have done, for one unit if it is named")
	return local(cmd, func(args []string) error {
		switch {
		case *hubID:
			return a.printHubID()
		case *showLog:
			return a.printLog(cmp.Or(args...))
		case len(args) > 0:
			return fault.New(fault.Usage, "doctor takes a unit only with --log").WithHint("run: parley doctor --log %s", text.Shell(args[0]))
		}
		findings := setup.Doctor(a.ctx, a.hubFlag, Version())
		problems := 0
		for _, f := range findings {
			if f.Status == setup.Problem {
				problems++
			}
		}
		err := a.result(object{"checks": findings, "ok": problems == 0}, func() {
			for _, f := range findings {
				name := f.Name
				if f.Account != "" {
					name += " (" + f.Account + ")"
				}
				a.linef("%-8s%s: %s", f.Status, name, text.Hang(f.Detail))
				if f.Fix != "" {
					a.linef("        fix: %s", text.Hang(f.Fix))
				}
			}
		})
		if problems > 0 {
			err = fault.New(fault.Failed, "found %s", text.Count(problems, "problem"))
		}
		return err
	})
}

func (a *program) printLog(name string) error {
	if err := a.connect(); err != nil {
		return err
	}
	lines, err := a.app.Log(a.ctx, name)
	if err != nil {
		return err
	}
	return a.result(object{"log": orEmpty(lines)}, func() {
		for _, line := range lines {
			a.linef("%s", line)
		}
		if len(lines) == 0 {
			a.linef("nothing has been logged")
		}
	})
}

// printHubID lets doctor see which hub parley chooses in an agent's environment, without
// making that hub. The location itself may hold a password.
func (a *program) printHubID() error {
	_, location, err := a.location()
	if err != nil {
		return err
	}
	a.linef("%x", sha256.Sum256([]byte(location)))
	return nil
}

func (a *program) hookCommand() *cobra.Command {
	cmd := leaf("hook HARNESS EVENT", `Take a harness's hook; init installs these

It always exits 0, and prints nothing when it has nothing to say.`, "parley hook claude UserPromptSubmit < payload.json", cobra.ExactArgs(2))
	return local(cmd, func(args []string) (err error) {
		defer func() {
			if p := recover(); p != nil {
				err = fault.New(fault.Failed, "panic: %v", p)
			}
		}()
		said, err := app.Hook(a.ctx, app.HookCall{HubFlag: a.hubFlag, Harness: args[0], Event: args[1], Input: os.Stdin, Abandon: func(err error) {
			a.fail(fault.From(err))
			os.Exit(0)
		}})
		if said != nil {
			encode(a.out, said)
		}
		return err
	})
}

func (a *program) hubCommand() *cobra.Command {
	check := leaf("check", "Read the whole hub, and report any damage", "parley hub check", cobra.NoArgs)
	export := leaf("export", "Write everything to stdout as JSON Lines", "parley hub export > hub.jsonl", cobra.NoArgs)
	load := leaf("import", "Fill an empty hub from an export on stdin: all of it, or none", "parley hub import --hub postgres://parley@db/parley < hub.jsonl", cobra.NoArgs)
	prune := leaf("prune --older-than AGE", "Delete old mail, events and decisions, but never unread mail or a live decision", "parley hub prune --older-than 30d", cobra.NoArgs)
	var age durationValue
	prune.Flags().Var(&age, "older-than", "the age past which things go")
	return group("hub", "Check, move and prune the database that holds everything", "parley hub check",
		a.onExisting(check, func([]string) error {
			var health archive.Health
			err := a.app.Hub().Read(a.ctx, func(tx *hub.Tx) (err error) {
				health, err = archive.Check(tx)
				return err
			})
			return a.sayHealth(health, err)
		}),
		a.onExisting(export, func([]string) error { return archive.Export(a.ctx, a.app.Hub(), a.caller(), a.out) }),
		a.connected(load, func([]string) error { return a.sayHealth(archive.Import(a.ctx, a.app.Hub(), a.caller(), os.Stdin)) }),
		a.onExisting(prune, func([]string) error {
			if !prune.Flags().Changed("older-than") {
				return fault.New(fault.Usage, "no age is given").WithHint("give --older-than, such as 30d")
			}
			p, err := archive.Prune(a.ctx, a.app.Hub(), a.caller(), time.Duration(age))
			if err != nil {
				return err
			}
			return a.say(p, "pruned %s, %s and %s", text.Count(p.Messages, "message"), text.Count(p.Events, "event"), text.Count(p.Decisions, "decision"))
		}))
}

// onExisting is connected for a command to which a new hub means a mistyped name.
func (a *program) onExisting(cmd *cobra.Command, fn func(args []string) error) *cobra.Command {
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if _, location, err := a.location(); err == nil && !hub.Exists(location) {
			a.warnf("warning: there was no hub at %s, so an empty one is made", location)
		}
		return nil
	}
	return a.connected(cmd, fn)
}

func (a *program) sayHealth(h archive.Health, err error) error {
	if err != nil {
		return err
	}
	if len(h.Problems) > 0 {
		err = fault.New(fault.Failed, "the hub at %s is damaged: %s", a.app.Hub(), text.Line(strings.Join(h.Problems, "; "), 2000)).
			WithHint("a person should restore it from a backup")
	}
	h.Problems = orEmpty(h.Problems)
	if err != nil && !a.json {
		return err
	}
	return cmp.Or(a.say(h, "%s is sound: %s, %s", a.app.Hub(), text.Count(h.Units, "unit"), text.Count(h.Messages, "message")), err)
}
