package dispatch

import (
	"fmt"
	"strings"
)

// inlineResult hands a brief back for the caller to carry out.
func inlineResult(w Worker, brief string) Result {
	return Result{Verdict: ForCaller, Instruction: instruction(w, brief)}
}

// subagentResult hands a brief back for the caller's subagent tool.
func subagentResult(w Worker, brief string) Result {
	const rules = "\n\nReturn your result as your final message; do not mail it. Start no further agent."
	return Result{Verdict: ForSubagent, SubagentType: subagentType(w), Instruction: instruction(w, brief) + rules}
}

// subagentType is the role itself if the harness reads its file, and otherwise the
// harness's general subagent.
func subagentType(w Worker) string {
	if w.Role.Native == w.Harness {
		return w.Role.Name
	}
	switch w.Harness {
	case "codex":
		return "default"
	case "gemini":
		return "generalist"
	case "opencode":
		return "general"
	}
	return "general-purpose"
}

// instruction is a brief that stands alone, with the worker's settings and role.
func instruction(w Worker, brief string) string {
	var b strings.Builder
	if w.Model != "" {
		fmt.Fprintf(&b, "Model: %s\n", w.Model)
	}
	if w.Effort != "" {
		fmt.Fprintf(&b, "Effort: %s\n", w.Effort)
	}
	b.WriteString(w.briefWithRole(brief))
	if w.Role.ReadOnly {
		b.WriteString("\n\nYou are read-only: change no file.")
	}
	return b.String()
}
