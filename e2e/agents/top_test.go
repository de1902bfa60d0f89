//go:build agents

package agents

import (
	"testing"

	"github.com/parley/parley/internal/rig"
)

func TestAnsweringAndInterruptingFromTop(t *testing.T) {
	t.Parallel()
	b, m := rig.NewBox(t).Repo().WithAgents("claude")
	a := asker{spawnWorker("claude", b, m)}
	top := b.Top()
	a.ask("marigold", rig.Step{Run: appending("allowed")}, rig.Step{Run: appending("denied")})
	top.Sees("> allow?", "$ "+appending("allowed"))
	top.Type("y")
	top.Sees("Allow this once?")
	top.Type("\r")
	top.Sees("allowed Bash for w", "$ "+appending("denied"))
	top.Type("nUse the script.\r")
	top.Sees("denied Bash for w", "Nothing needs you")
	m.Hears(t, "Use the script.")
	a.wantRuns("allowed", 1)
	a.wantRuns("denied", 0)

	a.ask("primrose", rig.Step{Run: "touch begun && sleep 600"})
	top.Sees("> allow?", "sleep 600")
	top.Type("y")
	top.Sees("Allow this once?")
	top.Type("\r")
	top.TypeAtOnce("2")
	top.Sees("> busy")
	top.Type("iWrite the docs instead.\r")
	top.Sees("interrupt w: taken")
	m.Hears(t, "Write the docs instead.")
}
