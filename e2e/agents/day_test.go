//go:build agents

package agents

import (
	"strings"
	"testing"

	"github.com/parley/parley/internal/rig"
)

// A person's day, from an empty home to an empty home. Run it with -v to read it.
func TestAWholeDay(t *testing.T) {
	b, m := rig.NewBox(t).Repo().WithAgents("claude", "codex", "opencode")
	b.Write("~/.config/parley/config.toml", "[harness.claude]\nargs = ['--permission-mode', 'manual', '--allowedTools', 'Bash']\n")
	settings := b.Read("~/.claude/settings.json")
	you := func(line string, wanted ...string) {
		t.Helper()
		r := b.Person().Succeeds("sh", "-c", line)
		t.Logf("$ %s\n%s%s", line, r.Stdout, r.Stderr)
		for _, phrase := range wanted {
			rig.Contains(t, r.Stdout, phrase)
		}
	}
	you("parley init --owner me | tail -n 6", "Hooks need review")
	b.TrustCodexHooks()

	workers := []string{"claude", "codex", "opencode"}
	for _, name := range workers {
		report := "parley report --body 'It is written.'"
		if name == "codex" {
			report += " --action publish --target codex.md"
		}
		commit := "echo 'A page of notes.' > " + name + ".md; parley commit -m 'Add a page' " + name + ".md"
		m.On(name, "Write your page.", rig.Step{Run: commit}, rig.Step{Run: report})
		you("parley unit spawn --worktree --harness "+name+" --handle "+name+" --brief 'Write your page.'", "has begun")
	}
	you("parley unit wait @children", "idle")
	you("parley mail inbox", "3 messages (3 unread)")

	m.On("codex", "Approved (d1)", rig.Step{Run: "parley decision use d1 --action publish --target codex.md"})
	you("parley decision approve "+b.Parley("decision", "list").Text("requests.0.id"), "told codex (woken)")
	m.Hears(t, "d1 is spent")

	const citations = `"citations":[{"path":"codex.md","lines":"1","quote":"A page of notes."}]`
	m.On("claude", "Is the page right?", rig.Step{Say: `{"objections":[{"claim":"It is empty.",` + citations + `}]}`})
	m.On("codex", "It is empty.", rig.Step{Say: `{"verdict":"cede","reason":"It says little.",` + citations + `}`})
	b.Becomes("codex", "idle")
	you("parley spar --host codex --with claude --diff=main...parley/codex 'Is the page right?' </dev/null", "outcome: converged")
	you("git merge -q parley/codex && echo More. >> codex.md")
	you("parley commit -m 'Say more' --postcondition contains:codex.md:More codex.md", "committed")

	b.Run("tmux", "kill-server")
	for _, name := range workers {
		b.Becomes(name, "exited")
	}
	you("parley unit resume --all", "claude (claude) has begun", "codex (codex) has begun", "opencode (opencode) has begun")
	you("parley unit wait @children >/dev/null; parley status", "parley/opencode at")
	you("parley doctor", "hooks last fired")
	you("for name in "+strings.Join(workers, " ")+"; do parley unit close $name; done", "kept the unmerged branch parley/claude")
	you("parley init --remove | tail -n 5", "refs/heads/parley/opencode")
	const installed = "~/.codex/hooks.json ~/.codex/rules ~/.config/opencode/plugins ~/.claude/skills"
	if left := b.Try("sh", "-c", "grep -rl parley "+installed).Stdout; left != "" {
		t.Fatalf("something is left: %s", left)
	}
	if now := b.Read("~/.claude/settings.json"); now != settings {
		t.Fatalf("Claude Code's settings have become:\n%s", now)
	}
}
