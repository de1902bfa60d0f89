package harness

import (
	"os"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/proc"
)

// Host is the agent CLI that a command runs inside. The zero Host is a plain
// shell.
type Host struct {
	Name    string // the short name, which is also the harness's
	CLI     string // the long name, as host-detect prints it
	Session string // the session's id, if the CLI tells its commands
}

// agent describes how one agent CLI marks the commands that it runs.
type agent struct {
	name, cli string
	// Any one marker suffices: NAME is set, or NAME=TEXT holds TEXT.
	markers []string
	session string // the variable that holds the session's id
}

// agents lists the known CLIs. A CLI that also sets another's markers comes before that other.
var agents = []agent{
	{"amp", "amp", []string{"AMP_CURRENT_THREAD_ID", "AGENT=amp"}, "AMP_CURRENT_THREAD_ID"},
	{"codebuddy", "codebuddy", []string{"CODEBUDDY"}, "CODEBUDDY_SESSION_ID"},
	{"qwen", "qwen-code", []string{"QWEN_CODE"}, "QWEN_CODE_SESSION_ID"},
	{"iflow", "iflow", []string{"IFLOW_CLI"}, ""},
	{"claude", "claude-code", []string{"CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID"}, "CLAUDE_CODE_SESSION_ID"},
	{
		"codex", "codex",
		[]string{"CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_CI", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"},
		"CODEX_THREAD_ID",
	},
	{"gemini", "gemini-cli", []string{"GEMINI_CLI"}, ""},
	{"opencode", "opencode", []string{"OPENCODE", "OPENCODE_PID"}, "PARLEY_OPENCODE_SESSION"},
	{"copilot", "copilot-cli", []string{"COPILOT_CLI", "COPILOT_AGENT_SESSION_ID"}, "COPILOT_AGENT_SESSION_ID"},
	{"cursor", "cursor", []string{"CURSOR_AGENT", "CURSOR_EXTENSION_HOST_ROLE=agent-exec"}, ""},
	{"antigravity", "antigravity", []string{"ANTIGRAVITY_AGENT"}, ""},
	{"auggie", "augment", []string{"AUGMENT_AGENT"}, ""},
	{"cline", "cline", []string{"CLINE_ACTIVE", "CLINE_TASK_ID"}, "CLINE_TASK_ID"},
	{"roo", "roo-code", []string{"ROO_CODE_TASK_ID"}, "ROO_CODE_TASK_ID"},
	{"crush", "crush", []string{"CRUSH"}, ""},
	{"goose", "goose", []string{"GOOSE_TERMINAL"}, ""},
	{"pi", "pi", []string{"PI_CODING_AGENT"}, "PI_SESSION_ID"},
	{"kiro", "kiro", []string{"KIRO_AGENT_PATH"}, ""},
	{"q", "amazon-q", []string{"AWS_EXECUTION_ENV=AmazonQ-For-CLI"}, ""},
	{"junie", "junie", []string{"JUNIE_DATA", "JUNIE_SHIM_PATH"}, ""},
	{"grok", "grok-cli", []string{"GROK_AGENT"}, ""},
	{"trae", "trae", []string{"TRAE_AI_SHELL_ID"}, ""},
	{"warp", "warp", []string{"OZ_RUN_ID"}, "OZ_RUN_ID"},
	{"openhands", "openhands", []string{"PS1=###PS1JSON###"}, ""},
}

// genericMarker is set by agents that are not in the table, too.
const genericMarker = "AI_AGENT"

// Detect finds the host. The environment says whether there is one. A nested
// agent carries its parent's markers too, and only then does the process tree
// pick the innermost.
//
// A subagent of Claude Code cannot be detected: its commands have the same environment as
// those of the main agent. See subagent.go.
func Detect() Host {
	env := proc.Env(os.Environ())
	marked := markedIn(env)
	if len(marked) == 0 {
		if hasMarker(env, genericMarker) {
			return Host{Name: "agent", CLI: "unknown"}
		}
		return Host{}
	}
	a := marked[0]
	if len(marked) > 1 {
		a = innermost(marked)
	}
	return Host{Name: a.name, CLI: a.cli, Session: os.Getenv(a.session)}
}

// markedIn lists the agents that have left a marker in an environment.
func markedIn(env proc.Env) (marked []agent) {
	for _, a := range agents {
		if slices.ContainsFunc(a.markers, func(marker string) bool { return hasMarker(env, marker) }) {
			marked = append(marked, a)
		}
	}
	return marked
}

func hasMarker(env proc.Env, marker string) bool {
	name, text, _ := strings.Cut(marker, "=")
	value := env.Get(name)
	return value != "" && value != "0" && strings.Contains(value, text)
}

// innermost returns the marked agent that is the nearest ancestor of this process.
func innermost(marked []agent) agent {
	// Pid 1 counts here: inside Codex's sandbox it is all there is to see.
	firstProcess, _ := proc.Find(1)
	for _, p := range append(slices.Collect(proc.Ancestors()), firstProcess) {
		for _, a := range marked {
			if runs(p, a.name) {
				return a
			}
		}
	}
	return marked[0]
}

// Process is the host's own process, or none if it cannot be seen from here.
func (h Host) Process() proc.ID {
	for p := range proc.Ancestors() {
		if runs(p, h.Name) {
			return p.ID()
		}
	}
	return ""
}

// ShortName turns either spelling of an agent CLI's name into the short one.
func ShortName(name string) string {
	for _, a := range agents {
		if a.cli == name {
			return a.name
		}
	}
	return name
}

// Markers are the variables by which a command would take itself to be inside
// an agent. A program that parley starts as a unit of its own gets none.
func Markers() []string {
	env := proc.Env(os.Environ())
	names := []string{
		genericMarker, "CLAUDE_PID", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_SESSION_ATTENDED",
		"CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN", "GEMINI_SESSION_ID", "GEMINI_CLI_IN_SHELL",
	}
	for _, a := range agents {
		for _, marker := range a.markers {
			// A variable such as PS1 is a marker only while it contains the agent's text.
			name, _, needsText := strings.Cut(marker, "=")
			if !needsText || hasMarker(env, marker) {
				names = append(names, name)
			}
		}
		if a.session != "" {
			names = append(names, a.session)
		}
	}
	return names
}
