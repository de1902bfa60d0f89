package cli

import (
	"cmp"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/status"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/job"
)

func (a *program) unitCommand() *cobra.Command {
	cmd := group("unit", `Register, list, spawn, wake and close the things that have a handle

A unit is an agent session, a script or an owner. Name one by its handle or its id.`,
		"parley unit who\nparley unit spawn --harness codex --brief 'Review the parser.'",
		a.registerCommand(), a.whoamiCommand(), a.whoCommand(), a.renameCommand(), a.pruneCommand(), a.claimCommand(),
		a.spawnCommand(), a.screenCommand(), a.waitCommand(), a.resumeCommand(), a.closeCommand(),
		a.nudgeCommand(), a.clearCommand(), a.focusCommand())
	for _, sub := range cmd.Commands() {
		if strings.Contains(sub.Use, " UNIT") {
			sub.ValidArgsFunction = a.completeHandles
		}
	}
	return cmd
}

func (a *program) completeHandles(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	var units []unit.Unit
	if a.connect() == nil {
		_ = a.app.Hub().Read(a.ctx, func(tx *hub.Tx) (err error) { // With no hub there is nothing to offer.
			units, err = unit.List(tx, unit.OnlyLive)
			return err
		})
	}
	return unit.Handles(units), cobra.ShellCompDirectiveNoFileComp
}

// sayUnit prints a unit's row as JSON, or else a line about it.
func (a *program) sayUnit(u unit.Unit, err error, line string) error {
	if err != nil {
		return err
	}
	rows, err := status.Of(a.ctx, a.app.Hub(), u)
	if err != nil {
		return err
	}
	return a.say(rows[0], "%s", line)
}

func (a *program) registerCommand() *cobra.Command {
	cmd := leaf("register", `Give the caller a handle, or make a standing owner

An agent with parley's hooks is registered already, and this replaces its numbered handle.
To change a chosen handle, use parley unit rename. --standing with no handle lists the owners.`, "parley unit register --handle lead\nparley unit register --standing --handle me", cobra.NoArgs)
	handle := cmd.Flags().String("handle", "", "the `name` to take")
	standing := cmd.Flags().Bool("standing", false, "an owner: a person's mailbox, tied to no session")
	return a.connected(cmd, func([]string) error {
		switch {
		case *standing && !cmd.Flags().Changed("handle"):
			return a.listOwners()
		case *standing:
			u, err := a.registerOwner(*handle)
			return a.sayUnit(u, err, u.Handle+" is a standing owner")
		}
		u, err := a.app.Register(a.ctx, *handle)
		if err == nil && u.Session == "" && u.Process == "" && u.Pane.IsZero() && a.caller().Self.ID == 0 && !a.json {
			a.warnf("to act as it, each command needs: export %s=%s", unit.EnvUnit, u.Handle)
		}
		return a.sayUnit(u, err, "registered "+u.Handle)
	})
}

func (a *program) registerOwner(handle string) (unit.Unit, error) {
	owner, owners, err := a.app.RegisterOwner(a.ctx, handle)
	if len(owners) > 1 {
		a.warnf("warning: the owners are %s, so each report now needs --owner or PARLEY_OWNER; a person removes one with: parley unit close NAME",
			strings.Join(unit.Handles(owners), ", "))
	}
	return owner, err
}

func (a *program) listOwners() error {
	var owners []unit.Unit
	err := a.app.Hub().Read(a.ctx, func(tx *hub.Tx) (err error) {
		owners, err = unit.Owners(tx)
		return err
	})
	rows, unread := status.Of(a.ctx, a.app.Hub(), owners...)
	if err := cmp.Or(err, unread); err != nil {
		return err
	}
	return a.say(object{"owners": rows}, "%s", cmp.Or(strings.Join(unit.Handles(owners), "\n"), "there is no standing owner"))
}

func (a *program) whoamiCommand() *cobra.Command {
	return a.connected(leaf("whoami", "Say who parley takes the caller to be", "parley unit whoami", cobra.NoArgs), func([]string) error {
		c := a.caller()
		if c.Self.ID != 0 {
			return a.sayUnit(c.Self, nil, c.Name()+" ("+strings.TrimSpace(c.Self.Harness+" "+string(c.Self.Kind))+" "+c.Self.ID.String()+")")
		}
		kind := map[bool]string{true: "shell", false: "unidentified"}[c.IsShell()]
		return a.say(object{"handle": c.Name(), "kind": kind, "person": c.IsPerson()}, "%s (%s)", c.Name(), kind)
	})
}

func (a *program) whoCommand() *cobra.Command {
	return a.listUnits(leaf("who", "List the live units", "parley unit who --all", cobra.NoArgs), status.Scope{})
}

func (a *program) statusCommand() *cobra.Command {
	return a.listUnits(leaf("status", `Show one row for each unit: its state, task, phase, what it waits for, its mail and its branch

A state that hooks may have left stale is checked against the unit's screen.`, "parley status\nparley status --all --format json", cobra.NoArgs),
		status.Scope{Roll: unit.Current, Worktrees: true})
}

func (a *program) listUnits(cmd *cobra.Command, scope status.Scope) *cobra.Command {
	all := cmd.Flags().Bool("all", false, "those that have exited too")
	return a.connected(cmd, func([]string) error {
		if *all {
			scope.Roll = unit.Everyone
		}
		rows, err := status.List(a.ctx, a.app.Waker(), a.caller(), scope)
		if err != nil {
			return err
		}
		return a.printRows(rows, scope.Worktrees)
	})
}

func (a *program) printRows(rows []status.Row, full bool) error {
	return a.result(object{"units": rows}, func() {
		var cells [][]string
		for _, r := range rows {
			row := []string{r.Handle, cmp.Or(r.Harness, string(r.Kind)), string(r.State), r.Parent, "", "", "", "", "", ""}
			if r.Unread > 0 {
				row[4] = strconv.FormatInt(r.Unread, 10)
			}
			if full {
				row[5], row[6], row[7], row[9] = text.Age(time.Since(r.Seen.UTC())), r.Task, r.Phase, r.Waiting
			}
			if r.Worktree != nil {
				row[8] = r.Worktree.String()
			}
			if r.Kind == unit.Owner {
				row[2], row[5] = "", ""
			}
			cells = append(cells, row)
		}
		a.tableOr("no units", []string{"HANDLE", "KIND", "STATE", "PARENT", "UNREAD", "SEEN", "TASK", "PHASE", "BRANCH", "WAITING FOR"}, cells)
	})
}

func (a *program) renameCommand() *cobra.Command {
	cmd := leaf("rename UNIT HANDLE", "Give a unit another handle; its mail follows it", "parley unit rename app-claude-1 lead", cobra.ExactArgs(2))
	return a.connected(cmd, func(args []string) error {
		u, err := a.app.Rename(a.ctx, args[0], args[1])
		return a.sayUnit(u, err, args[0]+" is now "+u.Handle)
	})
}

func (a *program) pruneCommand() *cobra.Command {
	cmd := leaf("prune", "Forget the units that have exited, except those with unread mail or a worktree", "parley unit prune", cobra.NoArgs)
	return a.connected(cmd, func([]string) error {
		gone, err := a.app.PruneUnits(a.ctx)
		if err != nil {
			return err
		}
		return a.say(object{"pruned": unit.Handles(gone)}, "pruned %s", text.Count(len(gone), "unit"))
	})
}

func (a *program) claimCommand() *cobra.Command {
	cmd := leaf("claim [OWNER]", "Make this session the one that is shown and woken for an owner's mail", "parley unit claim me", cobra.MaximumNArgs(1))
	release := cmd.Flags().Bool("release", false, "let every session be shown it again, and none be woken")
	return a.connected(cmd, func(args []string) error {
		claim := a.app.Claim
		if *release {
			claim = a.app.ReleaseClaim
		}
		owner, err := claim(a.ctx, cmp.Or(args...))
		return a.sayUnit(owner, err, map[bool]string{false: a.caller().Name(), true: "no session"}[*release]+" is woken for the mail of "+owner.Handle)
	})
}

func (a *program) runCommand() *cobra.Command {
	cmd := leaf("run --handle NAME -- COMMAND...", `Run a scheduled job under a lasting identity

Each run is the same unit, is shown on stderr the mail that has come since the last, and
keeps its mail and decisions. The command's exit code passes through.`, "parley run --handle nightly -- ./nightly.sh", cobra.MinimumNArgs(1))
	handle := cmd.Flags().String("handle", "", "the job's `name`")
	cmd.Flags().SetInterspersed(false)
	return a.connected(cmd, func(args []string) (err error) {
		a.status, err = job.Run(a.ctx, a.app.Hub(), a.caller(), *handle, args, os.Stderr)
		return err
	})
}

func (a *program) hostCommand() *cobra.Command {
	return local(leaf("host-detect", "Name the agent CLI that this command runs inside, as JSON", "parley host-detect", cobra.NoArgs), func([]string) error {
		host := harness.Detect()
		a.json = true
		return a.result(object{"host": object{"cli": cmp.Or(host.CLI, "none"), "harness": host.Name, "session": host.Session}}, nil)
	})
}
