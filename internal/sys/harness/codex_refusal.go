package harness

import (
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/text"
)

// Codex's events leave out a call that its rules or its approval policy refuse, but its log on
// stderr has it. A command that the sandbox stops is not there: to Codex it is one that failed.

// codexToolLog is the part of Codex's log that has the errors of tool calls.
const codexToolLog = "codex_core::tools::router"

var (
	codexToolError = text.Pattern(`^(\S+) +ERROR .*?` + codexToolLog + `: error=(.*)`)
	// Codex also says Rejected of a command that it could not start, but then in other words.
	codexRuleRefusal = text.Pattern(`^exec_command failed.*?Rejected\(\\"(` + "`" + `.*|approval required by policy.*)`)
	// codexEscapes undoes the quoting of a message that Codex has put inside two others.
	codexEscapes = strings.NewReplacer(`\\\\`, `\`, `\\\"`, `"`, `\\'`, `'`, `\\n`, " ", `\\t`, " ", `\")" }`, "")
)

// keepCodexToolLog gives the variable that keeps those errors in the log, if the user's would filter it.
func keepCodexToolLog(environ []string) []string {
	filter := proc.Env(environ).Get("RUST_LOG")
	if filter == "" {
		return nil
	}
	return []string{"RUST_LOG=" + filter + "," + codexToolLog + "=error"}
}

func readCodexRefusal(line string, started time.Time, answer *Answer) {
	logged := codexToolError().FindStringSubmatch(ansi.Strip(line))
	if logged == nil {
		return
	}
	// An entry may quote a patch or a command's output, and so the lines of an earlier run's log.
	loggedAt, err := time.Parse(time.RFC3339, logged[1])
	if err != nil || loggedAt.Before(started) {
		return
	}
	message := logged[2]
	byRule := codexRuleRefusal().FindStringSubmatch(message)
	patchReason, isPatch := strings.CutPrefix(message, "patch rejected: ")
	switch {
	case byRule != nil:
		answer.deny(text.Line("exec_command: "+codexEscapes.Replace(byRule[1]), maxCall))
	case strings.HasPrefix(message, "approval policy is Never"):
		answer.deny("exec_command: a command outside the sandbox")
	case isPatch && strings.Contains(patchReason, "rejected by user approval settings"):
		call := text.Line("apply_patch: "+patchReason, maxCall)
		answer.deny(call)
		answer.unoffered = append(answer.unoffered, call) // Codex offers this tool even to a reader.
	}
}
