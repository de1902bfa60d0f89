//go:build agents

package agents

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/text"
)

var recordTo = flag.String("record-to", "", "keep the screens in this directory")

// TestScreens takes each program through the states whose screens are recorded.
func TestScreens(t *testing.T) {
	eachAgent(t, func(t *testing.T, name string, b *rig.Box, m *rig.Model) {
		w := spawnWorker(name, b, m)
		record := func(pane, state string) {
			if *recordTo == "" {
				return
			}
			time.Sleep(time.Second) // for it to finish drawing
			tmux := func(args ...string) string { return b.Exits(0, append([]string{"tmux", "-u"}, args...)...).Stdout }
			title, _ := os.Hostname()
			title = strings.TrimPrefix(strings.TrimSpace(tmux("display", "-p", "-t", pane, "#{pane_title}")), title)
			shown := fmt.Sprintf("{\"Title\":%s,\"Cursor\":%s}\n%s", text.JSON(title),
				strings.TrimSpace(tmux("display", "-p", "-t", pane, "#{cursor_y}")), tmux("capture-pane", "-p", "-e", "-t", pane))
			rig.Must(t, os.MkdirAll(filepath.Join(*recordTo, name), 0o755))
			rig.Must(t, os.WriteFile(filepath.Join(*recordTo, name, state+".screen"), []byte(shown), 0o644))
		}
		record(w.pane, "idle")
		b.Run("tmux", "send-keys", "-t", w.pane, "-l", "half a thought")
		b.Sees(w.pane, "half a thought")
		record(w.pane, "draft")
		b.Run("tmux", "send-keys", "-t", w.pane, "C-u")
		rig.Eventually(t, "it is cleared", func() bool { return b.Try("parley", "unit", "clear", "w").Code == 0 })
		record(w.pane, "fresh")

		release := make(chan struct{})
		m.On(name, "go slowly", rig.Step{Run: "touch approved", Escalate: true, Until: release})
		w.send("go slowly").Want(t, "rung=true")
		m.Hears(t, "go slowly")
		// A long turn is not taken for a stale one.
		b.SQL(`UPDATE unit SET since = since - 60000`)
		b.Unit("w").Want(t, "state=busy")
		record(w.pane, "busy")
		// Nor with a draft, or in a narrow pane.
		b.Run("tmux", "send-keys", "-t", w.pane, "-l", "also")
		b.Sees(w.pane, "also")
		for _, width := range []string{"30", "160"} {
			b.Run("tmux", "resize-window", "-t", w.pane, "-x", width)
			time.Sleep(time.Second)
			b.Unit("w").Want(t, "state=busy")
		}
		b.Run("tmux", "send-keys", "-t", w.pane, "C-u")
		close(release)
		b.Becomes("w", "blocked")
		record(w.pane, "permission")
		if name != "opencode" {
			spawned := b.In("~/stranger").Repo().Person().Exits(6, "parley", "--format=json", "unit", "spawn", "--harness", name)
			record(rig.ParseJSON(spawned.Stdout).Text("pane"), "trust")
		}
	})
}
