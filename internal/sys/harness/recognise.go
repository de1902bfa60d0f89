package harness

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/proc"
)

// agentPrograms are the names of the known agent CLIs' programs. An editor or a terminal that
// has an agent built in, such as Cursor, Kiro or Warp, is not among them: its terminal is a
// person's, and its agent's commands carry a marker.
var agentPrograms = []string{
	"aider", "amp", "auggie", "claude", "cline", "codebuddy", "codex", "copilot", "crush", "cursor-agent", "droid", "gemini",
	"goose", "grok", "iflow", "junie", "kiro-cli", "kiro-cli-chat", "opencode", "openhands", "pi", "q", "qchat", "qwen",
}

// agentPackages are the directories of those that may be started by a script with a name such as cli.js.
var agentPackages = map[string]string{
	"/@anthropic-ai/claude-code/": "claude",
	"/claude/versions/":           "claude",
	"/@openai/codex/":             "codex",
	"/@google/gemini-cli/":        "gemini",
	"/@github/copilot/":           "copilot",
	"/cursor-agent/versions/":     "cursor-agent",
}

var shells = []string{"sh", "dash", "bash", "zsh", "fish", "ksh"}

// interpreters run the script that is their first operand.
var interpreters = slices.Concat(shells, []string{"node", "bun", "deno", "python", "ruby", "perl"})

// launchers start any program at all, so their own names say nothing of what runs.
var launchers = []string{"env", "npx", "bunx", "uv", "uvx", "pipx", "docker", "podman", "ssh", "sudo", "script", "tmux", "timeout", "nice"}

// Recogniser tells the process of an agent CLI from any other.
type Recogniser struct{ configured map[string]config.Harness }

// NewRecogniser knows the usual agent CLIs, and those in the user's settings.
func NewRecogniser(settings config.Config) Recogniser {
	return Recogniser{configured: settings.Harness}
}

// Agent names the agent CLI that a process runs, or gives nothing.
func (r Recogniser) Agent(p proc.Process) string { return r.agentIn(p.Name, p.Args()) }

func (r Recogniser) agentIn(kernelName string, args []string) string {
	args = splitTitle(args)
	paths := append(programPaths(args), kernelName)
	var programs []string
	for _, path := range paths {
		for dir, name := range agentPackages {
			if strings.Contains(path, dir) {
				return name
			}
		}
		programs = append(programs, programName(path))
	}
	for _, program := range programs {
		if slices.Contains(agentPrograms, program) {
			return program
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.configured)) {
		h := r.configured[name]
		if wasStartedAs(h.Interactive, programs, args) || wasStartedAs(h.Headless, programs, args) {
			return name
		}
	}
	return ""
}

// splitTitle gives the words of a command line that its process has rewritten as one string, as
// npm does, and editors built on Electron. Read as a path, it would name its last argument.
func splitTitle(args []string) []string {
	if len(args) == 0 || !strings.Contains(args[0], " ") {
		return args
	}
	if _, err := os.Stat(args[0]); err == nil {
		return args
	}
	return append(strings.Fields(args[0]), args[1:]...)
}

// programPaths gives a command line's program and, if that is an interpreter, its script.
// No other argument says what runs.
func programPaths(args []string) []string {
	if len(args) == 0 {
		return nil
	}
	paths := []string{args[0]}
	if !isInterpreter(programName(args[0])) {
		return paths
	}
	for _, arg := range args[1:] {
		isShortFlag := strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--")
		if isShortFlag && strings.ContainsAny(arg, "cs") { // The code is in the next argument, or on stdin.
			return paths
		}
		if !strings.HasPrefix(arg, "-") {
			return append(paths, arg)
		}
	}
	return paths
}

// programName drops a path's directory and what packaging adds to a name, such as Nix's wrapper.
func programName(path string) string {
	name := strings.TrimLeft(filepath.Base(path), ".-")
	for _, suffix := range []string{"-wrapped", ".exe", ".js", ".mjs"} {
		name = strings.TrimSuffix(name, suffix)
	}
	return name
}

func isInterpreter(program string) bool {
	return slices.Contains(interpreters, strings.ToLower(strings.TrimRight(program, "0123456789.")))
}

// isOperand reports whether a launcher's argument may name what it starts.
func isOperand(arg string) bool {
	isSubcommand := arg == "run" || arg == "exec"
	return !isSubcommand && !strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=")
}

// wasStartedAs reports whether a process, with these program names and arguments, runs a
// configured command. A harness that is a bare shell matches nothing, or every shell would.
func wasStartedAs(command, programs, args []string) bool {
	if len(command) == 0 {
		return false
	}
	program := programName(command[0])
	if !isInterpreter(program) && !slices.Contains(launchers, program) {
		return slices.Contains(programs, program)
	}
	operand := slices.IndexFunc(command[1:], isOperand)
	if operand < 0 {
		return false
	}
	hasItsArguments := len(args) >= len(command) && slices.Equal(args[1:len(command)], command[1:])
	if hasItsArguments && slices.Contains(programs, program) {
		return true
	}
	return wasStartedAs(command[1+operand:], programs, args)
}

// MarkersIn lists, as NAME=VALUE, the variables of an environment that say that an agent set it up.
func MarkersIn(env proc.Env) []string {
	markers := []string{genericMarker}
	for _, a := range markedIn(env) {
		markers = append(markers, a.markers...)
	}
	var entries []string
	for _, marker := range markers {
		if hasMarker(env, marker) {
			name, _, _ := strings.Cut(marker, "=")
			entries = append(entries, name+"="+env.Get(name))
		}
	}
	return entries
}
