//go:build agents

package agents

import (
	"regexp"
	"testing"

	"github.com/parley/parley/internal/rig"
)

// Codex writes with its shell, so it has a test of its own.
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

func addFilePatch(path string) rig.Step {
	return rig.Step{Run: "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: " + path + "\n+x\n*** End Patch\nEOF"}
}

func TestCodexsRefusalsNeedInputAndItsFailuresDoNot(t *testing.T) {
	t.Parallel()
	b, m := rig.NewBox(t).Repo().WithAgents("codex")
	b = b.With("RUST_LOG=mine=debug") // By itself this would silence Codex's log.
	b.Write("~/.codex/rules/mine.rules", `prefix_rule(pattern=["cowsay"], decision="forbidden")
prefix_rule(pattern=["make"], decision="prompt")`)
	m.On("codex", "Be refused.", rig.Step{Run: `cowsay "a b"`}, rig.Step{Run: "make test"},
		rig.Step{Run: "touch made", Escalate: true}, addFilePatch(b.Path("~/outside")), rig.Step{Say: "It is made."})
	result := b.Parley("dispatch", "--harness", "codex", "--write", "--brief", "Be refused.")
	result.Want(t, "verdict=needs-input", "!denied.4")
	rig.Contains(t, result.Text("denied.0"), `cowsay "a b"`, "policy forbids")
	rig.Contains(t, result.Text("denied.1"), "approval required")
	rig.Contains(t, result.Text("denied.2"), "outside the sandbox")
	rig.Contains(t, result.Text("denied.3"), "apply_patch: writing outside of the project")

	m.On("codex", "Just fail.", rig.Step{Run: "echo 'sandbox: Permission denied' >&2; exit 1"},
		rig.Step{Tool: "exec_command", Input: map[string]any{"cmd": "true", "workdir": b.Path("missing")}},
		rig.Step{Run: "apply_patch <<'EOF'\n*** Begin Patch\n*** Update File: missing\n@@\n-y\n+x\n*** End Patch\nEOF"},
		rig.Step{Say: "It failed."})
	b.Parley("dispatch", "--harness", "codex", "--write", "--brief", "Just fail.").Want(t, "verdict=done", "!denied")

	m.On("codex", "Only look.", addFilePatch("made"), rig.Step{Say: "It is fine."})
	b.Parley("dispatch", "--harness", "codex", "--brief", "Only look.").Want(t, "verdict=done", "!denied")
	b.WantNoFile("made")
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
