//go:build agents

package agents

import (
	"testing"

	"github.com/parley/parley/internal/rig"
)

func TestACodexLeadIsToldOfItsSandbox(t *testing.T) {
	t.Parallel()
	b, m := codexSetUp{}.box(t)
	b.Run("sh", "-ec", "git switch -qc feature; touch feature.txt; git add feature.txt; git commit -qm feature; git switch -q -")
	b.Write("file.txt", "x")
	b.Init().Parley("task", "add", "A task", "--check", "true")
	commands := []string{
		"parley unit spawn --harness codex --brief hello",
		"parley dispatch --harness codex --brief hello",
		"parley commit -m work -- file.txt",
		"parley land feature --check true",
		"parley task add Another --check true",
		"parley task run --harness codex",
	}
	var steps []rig.Step
	for _, command := range commands {
		steps = append(steps, rig.Step{Run: command})
	}
	// With a pipe, it stays inside the sandbox.
	steps = append(steps, rig.Step{Run: `echo '{"phase":"testing"}' | parley event append --type phase.changed --data-file -`})
	m.On("codex", "Try everything.", steps...)
	b.Run("codex", "exec", "--sandbox", "workspace-write", "Try everything.")
	for _, command := range commands {
		rig.Contains(t, m.Hears(t, "(require_escalated): "+command).New, "inside a sandbox")
	}
	rig.Contains(t, b.Run("parley", "event", "list", "--type", "phase.changed"), "testing")
}
