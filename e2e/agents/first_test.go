//go:build agents

package agents

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/internal/rig"
)

// answers are the keys with which a person says yes to each first-run dialog.
var answers = []struct {
	dialog string
	keys   []string
}{
	{"Yes, I trust this", []string{"Down", "Enter"}}, // Claude Code
	{"Trust and continue", []string{"Enter"}},        // Codex
	{"Hooks need review", []string{"2", "Enter"}},    // Codex
	{"1. Trust folder", []string{"Enter"}},           // Gemini CLI
	{"Confirm folder trust", []string{"Enter"}},      // Copilot CLI
}

// answerDialogs says yes to whatever a pane asks, until the model has heard a phrase.
func answerDialogs(t *testing.T, b *rig.Box, m *rig.Model, pane, phrase string) {
	rig.Eventually(t, "the model hears "+phrase, func() bool {
		for _, answer := range answers {
			if !strings.Contains(b.Screen(pane), answer.dialog) {
				continue
			}
			for _, key := range answer.keys {
				time.Sleep(time.Second)
				if strings.Contains(b.Screen(pane), answer.dialog) {
					b.Press(pane, key)
				}
			}
			time.Sleep(time.Second)
		}
		return len(m.Requests(phrase)) > 0
	})
}

// A new user types the README's first commands into a shell in tmux, in a repository that
// no CLI trusts yet.
func TestTheReadmeOnAFreshHome(t *testing.T) {
	spawn := regexp.MustCompile(`(?m)^parley unit spawn --harness codex .*'`).FindString(rig.Source(t, "../../README.md"))
	rig.Contains(t, spawn, "--handle fixer", "--worktree", "Fix the flaky test.")
	for _, name := range []string{"codex", "copilot", "gemini", "claude"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b, m := rig.NewBox(t).Using(rig.RecentTmux).WithAgents(name)
			b = b.In("~/project").Repo()
			shell := b.Pane("sh")
			typeLine := func(line string) { b.Press(shell, line, "Enter") }

			typeLine("parley init")
			b.Sees(shell, "with your first name:")
			typeLine("me")
			b.Sees(shell, "the mailbox me is ready")
			typeLine(strings.Replace(spawn, "codex", name, 1) + `; echo "exit $?"`)
			b.Sees(shell, "exit 6")
			rig.Contains(t, b.Screen(shell), "fixer ("+name+") is blocked")
			if heard := m.Requests(""); len(heard) > 0 {
				t.Fatalf("a turn ran behind the dialog: %s", heard[0].New)
			}

			typeLine("parley unit focus fixer")
			b.Sees(shell, "showing fixer")
			answerDialogs(t, b, m, b.Unit("fixer").Text("pane"), "Fix the flaky test.")
			b.Becomes("fixer", "idle")

			m.On(name, "How far have you got?", rig.Step{Run: "parley report --body 'It passes now.'"})
			typeLine("parley mail send --to fixer --body 'How far have you got?'")
			b.Sees(shell, "fixer (woken)")
			typeLine("until parley mail inbox | grep 'It passes'; do sleep 0.2; done")
			b.Sees(shell, "It passes now.")
			b.Becomes("fixer", "idle")
			b.Parley("unit", "who").Want(t, "units.0.handle=fixer", "units.1.handle=me", "!units.2")
			b.Run("parley", "doctor")
		})
	}
}
