package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/parley/parley/internal/rig"
)

// topTitle is on the dashboard's first screen.
const topTitle = "Needs you"

// awaitScreen polls far more often than the rig does.
func awaitScreen(box *rig.Box, pane, wanted string) {
	deadline := time.Now().Add(time.Minute)
	for !strings.Contains(box.Screen(pane), wanted) {
		if time.Now().After(deadline) {
			box.T.Fatalf("the pane never showed %q:\n%s", wanted, box.Screen(pane))
		}
		time.Sleep(time.Millisecond)
	}
}

// openTop gives how much longer top takes to show than a shell's echo, and the pane in which it is left running.
func openTop(box *rig.Box) (ms float64, pane string) {
	box.Pane("sleep", "600") // It keeps the server up.
	markTimed("parley", "top")
	opening := func(argv ...string) trial {
		return func() time.Duration {
			box.Try("tmux", "kill-pane", "-t", pane)
			return elapsed(func() {
				pane = box.Pane(argv...)
				awaitScreen(box, pane, topTitle)
			})
		}
	}
	pane = box.Pane("sleep", "600")
	times := medians(7, opening("sh", "-c", "echo "+topTitle+"; sleep 600"), opening("parley", "top"))
	return times[1] - times[0], pane
}

func (b *bench) paneCPUShare(box *rig.Box, pane string) float64 {
	pid, err := strconv.Atoi(box.Run("tmux", "display", "-p", "-t", pane, "#{pane_pid}"))
	rig.Must(b, err)
	return b.cpuShare(pid)
}

func (b *bench) top(engine string, box *rig.Box) {
	// The million messages become the owner's.
	box.SQL(`UPDATE unit SET kind = 'script' WHERE id = 2; UPDATE unit SET kind = 'owner' WHERE id = 1`)
	ms, pane := openTop(box)
	fmt.Printf("\n`top` on %s opens on 1,000,000 messages in %.0f ms more than a shell's echo, and idles at %.2f%% of a core.\n",
		engine, ms, b.paneCPUShare(box, pane))
}

// topWithWorktrees times keys from when tmux is told to send them until tmux shows their effect.
func (b *bench) topWithWorktrees() {
	const children = 30
	box := withBot(rig.NewBox(b))
	for range children {
		box.Parley("unit", "spawn", "--harness", "bot", "--worktree")
	}
	opening, pane := openTop(box)
	table(fmt.Sprintf("`top` with %d live worktrees", children), "What", "Measured")
	row("Opening, beyond a shell's echo | %.0f ms", opening)
	row("Idle on what needs you | %.2f%% of a core", b.paneCPUShare(box, pane))

	steps := []struct{ key, shown, name string }{
		{"2", "1 of 30", "To the agents"},
		{"j", "2 of 30", "To the next agent"},
		{"d", "no committed changes", "To its diff, from git"},
		{"d", "bot>", "To its screen, from tmux"},
		{"k", "1 of 30", "To the agent before"},
		{"5", "joined", "To the activity"},
		{"1", "Nothing needs you", "To what needs you"},
	}
	var trials []trial
	for _, step := range steps {
		trials = append(trials, func() time.Duration {
			time.Sleep(100 * time.Millisecond)
			return elapsed(func() {
				box.Press(pane, step.key)
				awaitScreen(box, pane, step.shown)
			})
		})
	}
	for i, ms := range medians(11, trials...) {
		row("%s | %.0f ms", steps[i].name, ms)
	}
	box.Press(pane, "2")
	row("Idle on the agents, with a live screen | %.2f%% of a core", b.paneCPUShare(box, pane))
}
