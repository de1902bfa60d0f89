//go:build agents

package agents

import (
	"testing"

	"github.com/parley/parley/internal/rig"
)

func TestACodexLeadIsToldOfItsSandbox(t *testing.T) {
	b, m := codexSetUp{}.box(t)
	b.Run("git", "switch", "-qc", "feature")
	b.Write("feature.txt", "f")
	b.Run("git", "add", "feature.txt")
	b.Run("git", "commit", "-qm", "feature")
	b.Run("git", "switch", "-q", "-")
	b.Write("file.txt", "x")
	b.Init().Parley("task", "add", "A task", "--check", "true")
	b.Parley("unit", "spawn", "--harness", "codex", "--handle", "w")
	b.Becomes("w", "idle")
	for i, command := range []string{
		"parley unit spawn --harness codex --brief hello",
		"parley unit spawn --harness codex --worktree --brief hello",
		"parley dispatch --harness codex --brief hello",
		"parley dispatch --harness codex --write --brief hello --brief again",
		"parley commit -m work --postcondition run:true -- file.txt",
		"parley land feature --check true",
		"parley task run --harness codex",
		"parley task add Another --check true",
		"parley unit read w",
		"parley spar --with codex why",
	} {
		m.On("codex", numbered("try", i), rig.Step{Run: command + "; echo ended-$?-" + numbered("n", i)})
		b.Parley("unit", "nudge", "w", "-m", numbered("try", i))
		t.Log(command, "\n", m.Hears(t, "-"+numbered("n", i)).New)
		b.Becomes("w", "idle")
	}
}
