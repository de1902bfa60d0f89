//go:build agents

package agents

import (
	"slices"
	"strings"
	"testing"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/proc"
)

// runsCommands gives the arguments with which a CLI runs a shell command unasked.
func runsCommands(name string) []string {
	switch name {
	case "claude":
		return []string{"--", "--allowedTools=Bash"}
	case "gemini":
		return []string{"--", "--yolo"}
	case "copilot":
		return []string{"--", "--allow-all"}
	}
	return nil
}

// Vim's mode needs every key that the plain one does, and one more, so it is the sample.
func TestInterrupt(t *testing.T) {
	t.Parallel()
	for _, name := range rig.Agents {
		looks := slices.DeleteFunc(slices.Clone(ownLooks[name]), func(l look) bool { return l.name != "vim" })
		if len(looks) == 0 || isFullRun() {
			looks = append(looks, look{name: "plain", newTmux: true})
		}
		for _, l := range looks {
			t.Run(name+"/"+l.name, func(t *testing.T) {
				t.Parallel()
				b, m := l.box(t, name)
				interruptEachWay(t, name, b, m)
			})
		}
	}
}

func interruptEachWay(t *testing.T, name string, b *rig.Box, m *rig.Model) {
	t.Helper()
	// With no answer yet, some put the prompt back in the input box.
	m.On(name, "heliotrope", rig.Step{Say: "never", Until: make(chan struct{})})
	spawn := []string{"unit", "spawn", "--harness", name, "--handle", "w", "--brief", "Think of heliotrope."}
	pane := b.Parley(append(spawn, runsCommands(name)...)...).Text("pane")
	m.Hears(t, "heliotrope")
	neighbour := b.Run("tmux", "split-window", "-d", "-l", "2", "-P", "-F", "#{pane_id}", "-t", pane, "cat -v")
	b.Run("tmux", "set-option", "-w", "-t", pane, "synchronize-panes", "on")
	b.Parley("unit", "interrupt", "w").Want(t, "status=taken")
	isSynchronized := b.Run("tmux", "display-message", "-p", "-t", pane, "#{pane_synchronized}") == "1"
	if shown := strings.TrimSpace(b.Screen(neighbour)); shown != "" || !isSynchronized {
		t.Fatalf("the next pane got %q, and synchronize-panes is %v", shown, isSynchronized)
	}
	b.Unit("w").Want(t, "state=idle")
	b.Parley("unit", "interrupt", "w").Want(t, "status=skipped")
	var wakeAt int64
	rig.Must(t, b.Database().QueryRow(`SELECT wake_at FROM unit WHERE handle = 'w'`).Scan(&wakeAt))
	if heard := m.Requests(""); len(heard) != 1 || wakeAt != 0 {
		t.Fatalf("it is due at %d, and last heard: %s", wakeAt, heard[len(heard)-1].New)
	}

	m.On(name, "start streaming", rig.Step{Begins: "The first paragraph.\n\nThe second.\n\nAnd"})
	b.Parley("unit", "nudge", "w", "-m", "start streaming")
	b.Sees(pane, "The first paragraph.")
	b.Write("loop.sh", "touch began; while :; do sleep 1; done\n")
	m.On(name, "run the loop", rig.Step{Run: "sh loop.sh"})
	isLoop := func(p proc.Process) bool { return slices.Contains(p.Args(), "loop.sh") }
	loopRuns := func() bool { return slices.ContainsFunc(b.Processes(), isLoop) }
	b.Parley("unit", "interrupt", "w", "-m", "run the loop").Want(t, "status=taken")

	rig.Eventually(t, "the command runs", func() bool { return b.Exists("began") && loopRuns() })
	b.Parley("unit", "interrupt", "w").Want(t, "status=taken")
	rig.Eventually(t, "the command has ended", func() bool { return !loopRuns() })
	for _, message := range b.Parley("mail", "inbox").List("messages") {
		if message.Text("notice") != "order-in-doubt" {
			t.Fatalf("its parent was told: %s", message.Text("subject"))
		}
	}
	b.Parley("mail", "send", "--to", "w", "--body", "afterwards").Want(t, "deliveries.0.status=taken")
	m.Hears(t, "afterwards")
}
