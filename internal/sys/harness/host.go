package harness

import (
	"os"
	"path/filepath"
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

// agent is how one agent CLI marks the commands that it runs.
type agent struct {
	name, cli string
	// Any one marker suffices: NAME is set, or NAME=TEXT holds TEXT.
	markers []string
	session string // the variable that holds the session's id
}

// A CLI that sets another's markers as well as its own comes before it.
var agents = []agent{
	{"amp", "amp", []string{"AMP_CURRENT_THREAD_ID", "AGENT=amp"}, "AMP_CURRENT_THREAD_ID"},
	{"codebuddy", "codebuddy", []string{"CODEBUDDY"}, "CODEBUDDY_SESSION_ID"},
	{"qwen", "qwen-code", []string{"QWEN_CODE"}, "QWEN_CODE_SESSION_ID"},
	{"iflow", "iflow", []string{"IFLOW_CLI"}, ""},
	{"claude", "claude-code", []string{"CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID"}, "CLAUDE_CODE_SESSION_ID"},
	{"codex", "codex", []string{"CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_CI", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"}, "CODEX_THREAD_ID"},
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

// unnamed marks an agent that is not in the table.
const unnamed = "AI_AGENT"

// Detect finds the host. The environment says whether there is one. A nested
// agent carries its parent's markers too, and only then does the process tree
// pick the innermost.
func Detect() Host {
	env := proc.Env(os.Environ())
	marked := markedIn(env)
	if len(marked) == 0 {
		if hasMarker(env, unnamed) {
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

func innermost(marked []agent) agent {
	// Pid 1 counts here: inside Codex's sandbox it is all there is to see.
	init, _ := proc.Find(1)
	for _, p := range append(slices.Collect(proc.Ancestors()), init) {
		for _, a := range marked {
			if runs(p, a.name) {
				return a
			}
		}
	}
	return marked[0]
}

// runs reports whether p is the named CLI, itself or as a script under Node.
func runs(p proc.Process, name string) bool {
	programs := []string{p.Name}
	for _, arg := range p.Args() {
		if strings.HasPrefix(arg, "-") {
			continue
		}
		programs = append(programs, filepath.Base(arg))
		if filepath.Base(arg) != "node" {
			break
		}
	}
	return slices.ContainsFunc(programs, func(program string) bool {
		rest, ok := strings.CutPrefix(program, name)
		return ok && (rest == "" || rest[0] == '.' || rest[0] == '-')
	})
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

// HookProcess is the process of the harness that started this hook: the nearest
// above it that is not a shell.
func HookProcess() proc.Process {
	for p := range proc.Ancestors() {
		if !slices.Contains([]string{"sh", "dash", "bash", "zsh", "fish", "ksh"}, p.Name) {
			return p
		}
	}
	return proc.Process{}
}

// launcherOf is the parent of a harness's process, if that is the same program.
func launcherOf(child proc.Process, name string) proc.ID {
	for p := range proc.Lineage(child.PID) {
		if p.PID == child.PID {
			continue
		}
		if runs(p, name) {
			return p.ID()
		}
		break
	}
	return ""
}

// startedWith reports whether the harness above this hook has any of these
// arguments.
func startedWith(args ...string) bool {
	return slices.ContainsFunc(HookProcess().Args(), func(arg string) bool { return slices.Contains(args, arg) })
}

// atTerminal reports whether the harness above this hook reads a terminal.
func atTerminal() bool { return HookProcess().Foreground }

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
		unnamed, "CLAUDE_PID", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_SESSION_ATTENDED",
		"CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN", "GEMINI_SESSION_ID", "GEMINI_CLI_IN_SHELL",
	}
	for _, a := range agents {
		for _, marker := range a.markers {
			if name, _, partial := strings.Cut(marker, "="); !partial || hasMarker(env, marker) {
				names = append(names, name)
			}
		}
		if a.session != "" {
			names = append(names, a.session)
		}
	}
	return names
}
