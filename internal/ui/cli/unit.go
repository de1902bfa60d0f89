package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

func (a *program) unitCommand() *cobra.Command {
	cmd := group("unit", `Start, list, steer and close agents

A unit is an agent's session, a script, or an owner, which is a person's mailbox. Name a unit by
its handle, such as fixer, or by its id, such as u:7. A handle can change, and an id cannot.`,
		"parley unit who\nparley unit spawn --harness codex --brief 'Review the parser.'",
		a.registerCommand(), a.whoamiCommand(), a.whoCommand(), a.renameCommand(), a.pruneCommand(), a.claimCommand(),
		a.spawnCommand(), a.screenCommand(), a.waitCommand(), a.resumeCommand(), a.closeCommand(),
		a.nudgeCommand(), a.interruptCommand(), a.dialogAnswerCommand(), a.clearCommand(), a.focusCommand())
	for _, sub := range cmd.Commands() {
		if strings.Contains(sub.Use, " UNIT") {
			sub.ValidArgsFunction = a.completeHandles
		}
	}
	return cmd
}

// completeHandles offers the live units' handles to a shell, or none if they cannot be read.
func (a *program) completeHandles(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	if err := a.connect(); err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	handles, err := a.app.LiveHandles(a.ctx)
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return handles, cobra.ShellCompDirectiveNoFileComp
}

// sayUnit prints a unit's row as JSON, or else a line about it.
func (a *program) sayUnit(u unit.Unit, format string, args ...any) error {
	rows, err := a.app.StatusOf(a.ctx, u)
	if err != nil {
		return err
	}
	return a.say(rows[0], format, args...)
}

func (a *program) registerCommand() *cobra.Command {
	cmd := leaf("register", `Take a name for this session, or make a mailbox for a person

Others send mail to that name, which is called a handle. An agent with parley's hooks starts with
a numbered handle, such as app-claude-1, and this command replaces it. To change the handle again,
use parley unit rename.

With --standing it makes an owner: a person's mailbox, which lasts when sessions end. With
--standing and no --handle it lists the owners.`,
		"parley unit register --handle lead\nparley unit register --standing --handle maintainer", cobra.NoArgs)
	handle := cmd.Flags().String("handle", "", "the `name` to take")
	standing := cmd.Flags().Bool("standing", false, "make an owner, which is a person's mailbox")
	return a.withHub(cmd, func([]string) error {
		switch {
		case !*standing:
			return a.registerCaller(*handle)
		case cmd.Flags().Changed("handle"):
			return a.registerStanding(*handle)
		}
		return a.listOwners()
	})
}

func (a *program) registerCaller(handle string) error {
	u, err := a.app.Register(a.ctx, handle)
	if err != nil {
		return err
	}
	isNew := a.caller().Self.ID == 0
	isKnownOnlyByName := u.Session == "" && u.Process == "" && u.Pane.IsZero()
	if isNew && isKnownOnlyByName && !a.json {
		a.warnf("to act as it, each command needs: export %s=%s", unit.EnvUnit, u.Handle)
	}
	return a.sayUnit(u, "registered %s", u.Handle)
}

func (a *program) registerStanding(handle string) error {
	owner, err := a.registerOwner(handle)
	if err != nil {
		return err
	}
	return a.sayUnit(owner, "the mailbox %s is ready", owner.Handle)
}

// registerOwner makes an owner, and warns if there are then several.
func (a *program) registerOwner(handle string) (unit.Unit, error) {
	owner, owners, err := a.app.RegisterOwner(a.ctx, handle)
	if err != nil {
		return unit.Unit{}, err
	}
	if len(owners) > 1 {
		a.warnf("warning: the owners are %s, so each report now needs --owner or PARLEY_OWNER; a person removes one with: parley unit close NAME",
			strings.Join(unit.Handles(owners), ", "))
	}
	return owner, nil
}

func (a *program) listOwners() error {
	owners, err := a.app.Owners(a.ctx)
	if err != nil {
		return err
	}
	rows, err := a.app.StatusOf(a.ctx, owners...)
	if err != nil {
		return err
	}
	handles := strings.Join(unit.Handles(owners), "\n")
	return a.say(object{"owners": rows}, "%s", cmp.Or(handles, "there is no owner"))
}

func (a *program) whoamiCommand() *cobra.Command {
	cmd := leaf("whoami", "Show who parley takes you to be: which unit, or a plain shell", "parley unit whoami", cobra.NoArgs)
	return a.withHub(cmd, func([]string) error {
		who := a.caller()
		if who.Self.ID != 0 {
			kind := strings.TrimSpace(who.Self.Harness + " " + string(who.Self.Kind))
			return a.sayUnit(who.Self, "%s (%s %s)", who.Name(), kind, who.Self.ID)
		}
		kind := "unidentified"
		if who.IsShell() {
			kind = "shell"
		}
		return a.say(object{"handle": who.Name(), "kind": kind, "person": who.IsPerson()}, "%s (%s)", who.Name(), kind)
	})
}

func (a *program) renameCommand() *cobra.Command {
	cmd := leaf("rename UNIT HANDLE", "Give a unit another handle; its mail follows it",
		"parley unit rename app-claude-1 lead", cobra.ExactArgs(2))
	return a.withHub(cmd, func(args []string) error {
		u, err := a.app.Rename(a.ctx, args[0], args[1])
		if err != nil {
			return err
		}
		return a.sayUnit(u, "%s is now %s", args[0], u.Handle)
	})
}

func (a *program) pruneCommand() *cobra.Command {
	cmd := leaf("prune", `Drop the units that have exited from the lists

It keeps a unit that still has a worktree. It also keeps a child that crashed, and any unit with
unread mail, until you close it with parley unit close.`, "parley unit prune\nparley unit prune --trash", cobra.NoArgs)
	trash := cmd.Flags().Bool("trash", false, "also empty this repository's trash, which holds files from removed worktrees")
	return a.withHub(cmd, func([]string) error {
		if *trash {
			return a.runPruneTrash()
		}
		pruned, err := a.app.PruneUnits(a.ctx)
		if err != nil {
			return err
		}
		return a.say(object{"pruned": unit.Handles(pruned)}, "pruned %s", text.Count(len(pruned), "unit"))
	})
}

func (a *program) runPruneTrash() error {
	pruned, emptied, err := a.app.PruneUnitsAndTrash(a.ctx)
	if err != nil {
		return err
	}
	return a.say(object{"pruned": unit.Handles(pruned), "trash": emptied}, "pruned %s, and deleted %s from the trash",
		text.Count(len(pruned), "unit"), emptied)
}

func (a *program) claimCommand() *cobra.Command {
	cmd := leaf("claim [OWNER]", `Have this session receive a person's mail

An owner is a person's mailbox. After a claim, its new mail is shown to this session alone, which
is woken if it is idle. The claim lasts until the session ends. You can leave OWNER out if there is
only one.`,
		"parley unit claim maintainer", cobra.MaximumNArgs(1))
	release := cmd.Flags().Bool("release", false, "end the claim: every session is shown the mail again, and none is woken")
	return a.withHub(cmd, func(args []string) error {
		var ownerName string
		if len(args) > 0 {
			ownerName = args[0]
		}
		change := a.app.Claim
		claimant := a.caller().Name()
		if *release {
			change = a.app.ReleaseClaim
			claimant = "no session"
		}
		owner, err := change(a.ctx, ownerName)
		if err != nil {
			return err
		}
		return a.sayUnit(owner, "%s is woken for the mail of %s", claimant, owner.Handle)
	})
}
