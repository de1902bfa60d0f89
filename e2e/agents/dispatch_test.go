//go:build agents

package agents

import (
	"regexp"
	"testing"

	"github.com/parley/parley/internal/rig"
)

// Codex is left out, as it reports no refusal.
func TestAHeadlessWorkersDeniedCallsNeedInput(t *testing.T) {
	for _, name := range []string{"claude", "gemini", "opencode", "copilot"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b, m := rig.NewBox(t).Repo().WithAgents(name)
			m.On(name, "Make a file.", readStep(name, b.Path("missing")), writeStep(name, b.Path("~/outside")), rig.Step{Say: "It is made."})
			result := b.Parley("dispatch", "--harness", name, "--write", "--brief", "Make a file.")
			result.Want(t, "verdict=needs-input", "!denied.1")
			rig.Contains(t, result.Text("denied.0"), b.Path("~/outside"))
			b.WantNoFile("~/outside")
		})
	}
}

// Only Gemini CLI reports a call of a tool that it never offered.
func TestAReaderThatTriesToWriteIsStillDone(t *testing.T) {
	b, m := rig.NewBox(t).Repo().WithAgents("gemini")
	m.On("gemini", "Look at it.", writeStep("gemini", "made"), rig.Step{Say: "It is fine."})
	b.Parley("dispatch", "--harness", "gemini", "--brief", "Look at it.").Want(t, "verdict=done", "!denied")
	m.On("gemini", "Look outside.", readStep("gemini", b.Path("~/.gitconfig")), rig.Step{Say: "It is fine."})
	b.Parley("dispatch", "--harness", "gemini", "--brief", "Look outside.").Want(t, "verdict=needs-input")
}

func TestAnAgentCollectsADispatchThatOutlastedItsCommand(t *testing.T) {
	for host, worker := range map[string]string{"claude": "codex", "codex": "claude"} {
		t.Run(host, func(t *testing.T) {
			t.Parallel()
			b, m := rig.NewBox(t).Repo().WithAgents("claude", "codex")
			// What a person's approval of the command would do.
			b.Write("~/.codex/rules/dispatch.rules", `prefix_rule(pattern=["parley", "dispatch"], decision="allow")`)
			b.Init()
			resumed := make(chan struct{})
			m.On(worker, "Take your time.", rig.Step{Until: resumed, Say: "A marigold."})
			m.On(host, "hand it over", rig.Step{Run: "parley dispatch --harness " + worker + " --wait 1s --brief 'Take your time.'"},
				rig.Step{From: func(r rig.Request) rig.Step {
					close(resumed)
					return rig.Step{Run: regexp.MustCompile(`parley dispatch --resume u:\d+`).FindString(r.New)}
				}})
			if host == "claude" {
				b.Run("claude", "-p", "hand it over", "--permission-mode", "manual", "--allowedTools", "Bash(parley dispatch:*)")
			} else {
				b.Run("codex", "exec", "hand it over")
			}
			m.Hears(t, "waiting (headless")
			rig.Contains(t, m.Hears(t, "done (headless").New, "A marigold.")
		})
	}
}
