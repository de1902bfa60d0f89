package main

import (
	"strings"
	"time"

	"github.com/parley/parley/internal/rig"
)

// patience is how long the person waits for the player to do any one thing.
const patience = 12 * time.Minute

// trial is a job's box, and the scripted person who works in it.
type trial struct {
	*rig.Box
	player *player
	model  *rig.Model
	// handle names the player's unit.
	handle string
}

// install commits the workspace, and sets up the player's CLI beside the others.
func (t *trial) install(harness string, others ...string) {
	t.Box, t.model = t.Repo().WithAgents(append(others, harness)...)
	t.model.Otherwise(harness, rig.Step{From: t.player.answer})
	t.Init("--owner", "maintainer")
	t.handle = "app-" + harness + "-1"
}

// open starts the player's CLI with the person's first prompt, and waits for the answer.
func (t *trial) open(argv ...string) {
	t.Pane(argv...)
	t.awaitTurnAfter(0)
}

// prompt types a prompt at the person's keyboard, and waits for the answer.
func (t *trial) prompt(words string) {
	before := t.player.turns.Load()
	pane := t.Unit(t.handle).Text("pane")
	t.Type(pane, "\x1b[200~"+words+"\x1b[201~")
	time.Sleep(time.Second) // An Enter at once is taken for part of the paste.
	t.Type(pane, "\r")
	t.awaitTurnAfter(before)
}

// awaitTurnAfter waits until the player has ended more turns than this, and is at rest.
func (t *trial) awaitTurnAfter(turns int64) {
	t.await(patience, func() bool { return t.player.turns.Load() > turns && t.isAtRest() })
}

// isAtRest reports whether the player's turn has ended, and no hook has continued it.
func (t *trial) isAtRest() bool {
	if t.player.inTurn.Load() {
		return false
	}
	time.Sleep(4 * time.Second)
	return !t.player.inTurn.Load()
}

// await reports whether a condition has come to hold in time. Meanwhile the person allows whatever the CLI asks.
func (t *trial) await(limit time.Duration, condition func() bool) bool {
	deadline := time.Now().Add(limit)
	for time.Now().Before(deadline) {
		if condition() {
			return true
		}
		if unit := t.Unit(t.handle); unit.Text("state") == "blocked" {
			t.allow(unit)
		}
		time.Sleep(time.Second)
	}
	return false
}

func (t *trial) allow(unit rig.JSON) {
	result := t.Person().Try("parley", "unit", "answer", t.handle, "allow", "--dialog", unit.Text("dialog.id"))
	if result.Code != 0 {
		t.Type(unit.Text("pane"), "\r") // Each CLI offers "yes" first.
	}
	t.player.record("the person allows", unit.Text("dialog.tool")+": "+unit.Text("dialog.detail"))
}

// does runs a command in the person's own terminal.
func (t *trial) does(argv ...string) {
	t.player.record("the person runs "+strings.Join(argv, " "), t.Person().Try(argv...).String())
}

// leavesReport has a job report to the owner.
func (t *trial) leavesReport(job string, flags ...string) {
	t.Run(append([]string{"parley", "run", "--handle", job, "--", "parley", "report"}, flags...)...)
}

// requests are the requests for approval that are open.
func (t *trial) requests() []rig.JSON { return t.Parley("decision", "list").List("requests") }

func (t *trial) passes(script string) bool { return t.Try("sh", "-c", script).Code == 0 }
