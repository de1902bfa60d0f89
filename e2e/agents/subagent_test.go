//go:build agents

package agents

import (
	"testing"

	"github.com/parley/parley/internal/rig"
)

func TestAClaudeSubagentCannotRenameItsSession(t *testing.T) {
	for name, release := range map[string]rig.Release{"pinned": rig.Pinned, "older": rig.Older} {
		t.Run(name, func(t *testing.T) {
			b, m := rig.NewBox(t).Repo().WithRelease(release, "claude")
			subagent := map[string]any{"description": "help", "subagent_type": "general-purpose", "prompt": "Help.", "run_in_background": false}
			m.On("claude", "Delegate.",
				rig.Step{Tool: "Agent", Input: subagent},
				rig.Step{Run: "parley unit register --handle helper"},
				rig.Step{Run: "cd . && " + rig.Tools() + "/parley --format json unit rename app-claude-1 helper"},
				rig.Step{Run: "parley unit claim"},
				rig.Step{Run: "parley unit whoami > seen-by-subagent"},
				rig.Step{Say: "I have helped."},
				rig.Step{Run: "parley unit register --handle lead"},
				rig.Step{Run: "parley unit register --handle other; echo status $?"})
			b.Init().Run("claude", "-p", "Delegate.", "--permission-mode", "manual", "--allowedTools", "Bash", "Agent")

			if denials := m.Requests("a subagent shares its session's unit"); len(denials) != 3 {
				t.Fatalf("%d of the 3 commands were denied", len(denials))
			}
			rig.Contains(t, b.Read("seen-by-subagent"), "app-claude-1")
			rig.Contains(t, m.Hears(t, "status 4").New, "parley unit rename lead other")
		})
	}
}
