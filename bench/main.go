// Bench times the real binary, whole processes at a time, against two floors that
// are timed in the same rounds. It prints Markdown. Arguments name the parts to run.
package main

import (
	"log"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/ui/cli"
)

var parts = []struct {
	name string
	run  func(*bench)
}{
	{"sqlite", func(b *bench) { b.verbs("sqlite") }},
	{"postgres", func(b *bench) { b.verbs("postgres") }},
	{"release", (*bench).release},
	{"supervision", (*bench).supervision},
	{"upkeep", (*bench).upkeep},
	{"load", (*bench).load},
	{"delay", (*bench).delay},
	{"work", (*bench).work},
	{"roundtable", (*bench).roundtable},
	{"gate", (*bench).gate},
	{"land", (*bench).land},
	{"tasks", (*bench).tasks},
	{"conductor", (*bench).conduct},
	{"panes", (*bench).panes},
	{"top", (*bench).topWithWorktrees},
	{"notify", (*bench).notifications},
	{"wake", (*bench).wake},
	{"answer", (*bench).answers},
}

func chosen(name string) bool { return len(os.Args) == 1 || slices.Contains(os.Args[1:], name) }

func main() {
	var prepare []func(string) error
	for _, name := range []string{"empty", "append", "linked", "peak"} {
		prepare = append(prepare, rig.Build(name, "bench/"+name))
	}
	if chosen("release") {
		prepare = append(prepare, rig.InstallOldParley)
	}
	if chosen("tasks") {
		prepare = append(prepare, rig.InstallBacklog)
	}
	if chosen("notify") {
		prepare = append(prepare, rig.RecentNtfy.Install)
	}
	if chosen("wake") || chosen("answer") {
		prepare = append(prepare, rig.InstallAgents)
	}
	os.Exit(rig.Main(runParts, prepare...))
}

func runParts() int {
	for _, part := range parts {
		if !chosen(part.name) {
			continue
		}
		rig.Standalone("bench", func(t testing.TB) { part.run(&bench{t}) })
	}
	ranEveryPart := len(os.Args) == 1
	if left := untimed(cli.Root()); ranEveryPart && len(left) > 0 {
		log.Print("not timed: ", strings.Join(left, ", "))
		return 1
	}
	return 0
}

// timedCommands holds the commands that have been timed, so that none is forgotten.
var timedCommands sync.Map

func markTimed(argv ...string) {
	if argv[0] != "parley" {
		return
	}
	if cmd, _, err := cli.Root().Find(argv[1:]); err == nil {
		timedCommands.Store(cmd.CommandPath(), true)
	}
}

// untimed lists the commands at or under cmd that have not been timed.
func untimed(cmd *cobra.Command) []string {
	if _, ok := timedCommands.Load(cmd.CommandPath()); !ok && !cmd.HasSubCommands() {
		return []string{cmd.CommandPath()}
	}
	var left []string
	for _, sub := range cmd.Commands() {
		left = append(left, untimed(sub)...)
	}
	return left
}

// bench has a method for each part.
type bench struct{ testing.TB }
