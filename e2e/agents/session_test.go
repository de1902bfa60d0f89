//go:build agents

package agents

import (
	"testing"
	"time"

	"github.com/parley/parley/internal/rig"
)

// Gemini CLI fires no hook at /resume, and the conversation here is one that parley never saw.
func TestResumingInsideGeminiKeepsTheUnit(t *testing.T) {
	b, m := rig.NewBox(t).Repo().WithAgents("gemini")
	b.Run("gemini", "-p", "an older conversation")
	w := spawnWorker("gemini", b, m)
	before := len(w.Parley("unit", "who").List("units"))

	typeInto(b, w.pane, "/resume")
	b.Sees(w.pane, "Chat Sessions (2 total)")
	b.Press(w.pane, "Down")
	b.Sees(w.pane, "❯ #2")
	b.Press(w.pane, "Enter")
	b.Sees(w.pane, "> an older conversation")
	time.Sleep(3 * time.Second) // Gemini CLI drops a paste while it redraws, and shows no sign of that.
	typeInto(b, w.pane, "carry on")
	m.Hears(t, "carry on")

	if units := w.Parley("unit", "who").List("units"); before == 0 || len(units) != before {
		t.Errorf("there were %d units, and now there are %v", before, units)
	}
}
