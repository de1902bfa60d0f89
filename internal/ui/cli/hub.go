package cli

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/team/archive"
	"github.com/parley/parley/internal/text"
)

// maxListWidth is the most characters of a list that an error or a warning shows.
const maxListWidth = 2000

func (a *program) hubCommand() *cobra.Command {
	return group("hub", `Check, back up, move and prune parley's database

The hub is the database that holds the units, their mail, decisions, events and tasks. It is a
local directory, or a PostgreSQL database that several machines can share.`,
		"parley hub check",
		a.hubCheckCommand(), a.hubExportCommand(), a.hubImportCommand(), a.hubPruneCommand())
}

func (a *program) hubCheckCommand() *cobra.Command {
	cmd := leaf("check", "Read the whole hub, and report any damage", "parley hub check", cobra.NoArgs)
	return a.onExistingHub(cmd, func([]string) error {
		health, err := a.app.CheckHub(a.ctx)
		if err != nil {
			return err
		}
		return a.printHealth(health)
	})
}

func (a *program) hubExportCommand() *cobra.Command {
	cmd := leaf("export", "Back up the whole hub, as JSON Lines on stdout", "parley hub export > hub.jsonl", cobra.NoArgs)
	return a.onExistingHub(cmd, func([]string) error { return a.app.ExportHub(a.ctx, a.out) })
}

func (a *program) hubImportCommand() *cobra.Command {
	cmd := leaf("import", `Restore an export from stdin into an empty hub

The export may come from SQLite or from PostgreSQL. If any of it cannot be imported, none of it is.`,
		"parley hub import --hub postgres://parley@db/parley < hub.jsonl", cobra.NoArgs)
	// It catches no signal. An interrupt ends it at once, even while it waits for stdin, and
	// the database undoes its one transaction.
	return a.withHub(cmd, func([]string) error {
		health, err := a.app.ImportHub(a.ctx, os.Stdin)
		if err != nil {
			return err
		}
		return a.printHealth(health)
	})
}

func (a *program) hubPruneCommand() *cobra.Command {
	cmd := leaf("prune --older-than AGE", `Delete old mail, events, decisions and finished plans

It never deletes unread mail, a decision that can still be used, or a plan that is not finished.`,
		"parley hub prune --older-than 30d", cobra.NoArgs)
	var age time.Duration
	durationFlag(cmd, &age, "older-than", 0, "delete what is older than this, such as 30d")
	return a.onExistingHub(cmd, func([]string) error {
		if !cmd.Flags().Changed("older-than") {
			return fault.New(fault.Usage, "hub prune needs an age").WithHint("give --older-than, such as 30d")
		}
		return a.runHubPrune(age)
	})
}

func (a *program) runHubPrune(age time.Duration) error {
	a.catchSignals()
	pruned, err := a.app.PruneHub(a.ctx, age)
	if err != nil && a.isInterrupted() {
		return fault.New(fault.Failed, "interrupted after pruning %s", describePruned(pruned)).
			WithHint("run the same command again to finish")
	}
	if err != nil {
		return err
	}
	return a.say(pruned, "pruned %s", describePruned(pruned))
}

func describePruned(pruned archive.Pruned) string {
	described := fmt.Sprintf("%s, %s and %s",
		text.Count(pruned.Messages, "message"), text.Count(pruned.Events, "event"), text.Count(pruned.Decisions, "decision"))
	if pruned.Tasks > 0 {
		described += ", and " + text.Count(pruned.Tasks, "task") + " of finished plans"
	}
	return described
}

// onExistingHub is connected, for a command that has no use for a new hub. It warns if it
// creates one, since the name was probably mistyped.
func (a *program) onExistingHub(cmd *cobra.Command, run func(args []string) error) *cobra.Command {
	cmd.PreRun = func(*cobra.Command, []string) {
		if location, isMissing := app.MissingHub(a.hubFlag); isMissing {
			a.warnf("warning: there was no hub at %s, so an empty one is made", location)
		}
	}
	return a.withHub(cmd, run)
}

// printHealth prints the result of a check. Damage is an error, and as JSON a result too.
func (a *program) printHealth(health app.HubHealth) error {
	health.Problems = orEmpty(health.Problems)
	if len(health.Problems) == 0 {
		return a.say(health, "%s is sound: %s, %s", a.app.HubName(), text.Count(health.Units, "unit"), text.Count(health.Messages, "message"))
	}
	if err := a.result(health, func() {}); err != nil {
		return err
	}
	problems := text.Line(strings.Join(health.Problems, "; "), maxListWidth)
	return fault.New(fault.Failed, "the hub at %s is damaged: %s", a.app.HubName(), problems).
		WithHint("a person should restore it from a backup")
}
