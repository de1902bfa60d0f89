//go:build agents

package agents

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/internal/rig"
)

func TestExplore(t *testing.T) {
	for _, name := range rig.Agents {
		for _, l := range looksOf(name) {
			t.Run(name+"/"+l.name, func(t *testing.T) {
				t.Parallel()
				b, m := l.box(t, name)
				var out strings.Builder
				defer func() {
					os.MkdirAll(filepath.Join("/var/tmp/scr2", name), 0o755)
					os.WriteFile(filepath.Join("/var/tmp/scr2", name, l.name+".txtar"), []byte(out.String()), 0o644)
				}()
				start := map[string][]string{
					"claude": {"claude", "--permission-mode", "manual"}, "codex": {"codex", "--no-daemon"}, "gemini": {"gemini"}, "opencode": {"opencode"}, "copilot": {"copilot"},
				}[name]
				first := map[string][]string{"claude": {"--", "hello"}, "codex": {"hello"}, "gemini": {"-i", "hello"}, "opencode": {"--prompt", "hello"}, "copilot": {"-i", "hello"}}[name]
				pane := b.Pane(slices.Concat(start, l.args, first)...)
				b.Run("tmux", "select-window", "-t", "%0")
				record := func(state string) {
					time.Sleep(700 * time.Millisecond)
					out.WriteString("-- " + state + " --\n" + b.Run("tmux", "-u", "display", "-p", "-t", pane, `#{cursor_y} #{cursor_x} #{cursor_flag} #{pane_width} #{pane_title}`, ";", "capture-pane", "-p", "-e", "-t", pane) + "\n")
				}
				m.Hears(t, "hello")
				b.Becomes("app-"+name+"-1", "idle")
				time.Sleep(time.Second)
				record("idle")
				paste := func(s string) { b.Run("tmux", "set-buffer", "--", s, ";", "paste-buffer", "-p", "-t", pane) }
				b.Press(pane, "!")
				record("shell")
				b.Press(pane, "Escape")
				record("esc")
				paste("pasted words")
				record("esc-paste")
				if l.name == "vim" { return }
				b.Press(pane, "C-u")
				paste("/model")
				record("slash")
				b.Press(pane, "Enter")
				record("model")
				b.Press(pane, "Escape")
				time.Sleep(time.Second)
				b.Press(pane, "C-r")
				record("search")
				b.Press(pane, "Escape")
				time.Sleep(time.Second)
				b.Press(pane, "?")
				record("help")
				b.Press(pane, "Escape")
				time.Sleep(time.Second)
				b.Press(pane, "Left")
				record("left")
				_ = m
			})
		}
	}
}
