//go:build agents

package agents

import (
	"fmt"
	"strings"
	"testing"

	"github.com/parley/parley/internal/rig"
)

// Each CLI reads a file and gives a finding. All then agree with the next seat's, but the last, which disputes the first's.
func TestEveryAgentSitsAtOneTable(t *testing.T) {
	const citations = `"citations":[{"path":"retry.go","lines":"3","quote":"for attempt := range maxAttempts {"}]`
	b, m := rig.NewBox(t).Repo().WithAgents(rig.Agents...)
	writeWork(b)
	command := []string{"roundtable", "--diff", "Is xyzzy safe?"}
	for i, name := range rig.Agents {
		command = append(command, "--with", name)
		opinion := fmt.Sprintf(`{"position":"%s","findings":[{"claim":"%s",%s}]}`, numbered("position", i), numbered("claim", i), citations)
		m.On(name, "who each answer", readStep(name, "retry.go"), rig.Step{Say: opinion})
		vote := fmt.Sprintf(`"finding":"f%d","vote":"agree"`, i+2)
		if i == len(rig.Agents)-1 {
			vote = `"finding":"f1","vote":"dispute"`
		}
		m.On(name, "The findings to vote on", rig.Step{Say: `{"votes":[{` + vote + `,"reason":"I read it.",` + citations + `}]}`})
	}

	report := b.Parley(command...).Want(t, "rounds=2", "calls=10", "findings.0.status=disputed")
	for i, name := range rig.Agents {
		report.List("seats")[i].Want(t, "harness="+name, "status=answered", "position="+numbered("position", i))
		report.List("findings")[i].Want(t, "seat="+name, "challenged=true", "votes.0.counted=true")
		if i > 0 {
			report.List("findings")[i].Want(t, "status=supported")
		}
	}
	for _, r := range m.Requests("The findings to vote on") {
		if others := strings.Count(r.New, "| claim-"); others != len(rig.Agents)-1 {
			t.Errorf("%s was shown %d findings", r.Harness, others)
		}
	}
	for _, r := range m.Requests("") {
		if strings.Contains(r.All, "hunter2") {
			t.Errorf("%s was sent .env", r.Harness)
		}
	}
	if left := b.Try("sh", "-c", `ls -d "$TMPDIR"/parley-*`).Stdout; left != "" {
		t.Errorf("it left %s", left)
	}
}

func TestARoundtableInsideCodexsSandboxSaysWhatToAskFor(t *testing.T) {
	t.Parallel()
	b, m := rig.NewBox(t).Repo().WithAgents("codex", "claude", "gemini")
	commands := []string{"parley roundtable Safe", "parley roundtable --with claude --with gemini Safe"}
	m.On("codex", "Hold a roundtable.", rig.Step{Run: commands[0]}, rig.Step{Run: commands[1]})
	b.Run("codex", "exec", "--sandbox", "workspace-write", "Hold a roundtable.")
	for _, command := range commands {
		rig.Contains(t, m.Hears(t, "(require_escalated): "+command).New, "needs the network", "inside a sandbox")
	}
}
