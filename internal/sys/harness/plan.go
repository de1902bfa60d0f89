package harness

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/text"
)

// SetupOptions say how init sets up a harness.
type SetupOptions struct {
	Program string // parley's own path
	HubDir  string // empty for a hub on a server
	MCP     bool   // register parley's MCP server too
	Account Account
}

// Plan is everything that init installs for one harness.
type Plan struct {
	Files   []File  `json:"files"`
	Entries []Entry `json:"entries"`
	MCP     bool    `json:"mcp"` // the plan includes the MCP server
	Skills  string  `json:"-"`   // the directory that the harness reads skills from
	// Steps are what the person still has to do by hand.
	Steps []string `json:"-"`
	// Outdated are entries as an earlier release wrote them, which Entries replace.
	Outdated []Entry `json:"-"`
	// Check, if set, finds what would keep the installed plan from working. It may run
	// the harness's program, and changes none of its settings.
	Check func(context.Context, Session) []Obstacle `json:"-"`
	// UsesLoginShell, if set, reports whether a session may run its commands in a login shell.
	UsesLoginShell func(context.Context, Session) bool `json:"-"`
}

// restartStep is for a harness that reads its hooks only as a session starts.
const restartStep = "restart any session that is running"

// File is a file that belongs to parley alone.
type File struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

// Entry is a value in a settings file that parley shares with the user. The file is JSON,
// or TOML if its name says so.
type Entry struct {
	Path string   `json:"path"`
	At   []string `json:"at"` // the keys that lead to the value
	// Member is set when Value goes at At itself, and not on the end of a list there.
	Member bool `json:"member,omitempty"`
	Value  any  `json:"value"`
	// Placeholder is set for a list whose items must keep their positions. It takes the
	// place of Value when that is removed from before another item.
	Placeholder any `json:"-"`
}

// Preapproved are the commands that an agent may run without asking, and outside
// its sandbox. None runs a program or types text of the caller's choosing.
func Preapproved() []string {
	return []string{
		"mail", "report", "decision use", "decision show", "decision list",
		"unit who", "unit whoami", "unit wait", "status", "digest", "diff", "event append", "event list", "event schema", "host-detect",
		"task list", "task show", "task claim", "task submit", "help",
	}
}

// helpOnly are the commands of which only the help is pre-approved.
const helpOnly = `agent, agent list, agent resolve, commit,
	decision, decision approve, decision deny, decision issue, decision relay, decision revoke, dispatch, doctor, event,
	hub, hub check, hub export, hub import, hub prune, init, land, mcp, modes, notify, notify off, notify setup, notify test,
	roundtable, run, spar, spar verdict, task, task add, task drop, task import, task retry, task run, top,
	unit, unit answer, unit claim, unit clear, unit close, unit focus, unit interrupt, unit nudge, unit prune, unit read,
	unit register, unit rename, unit resume, unit spawn, watch`

// AllowedPrefixes are how the command lines that need no permission begin, after "parley". parley
// ignores whatever follows a --help or --version there.
func AllowedPrefixes() []string {
	prefixes := append(Preapproved(), "--help", "--version")
	for command := range strings.SplitSeq(helpOnly, ",") {
		prefixes = append(prefixes, strings.TrimSpace(command)+" --help")
	}
	return prefixes
}

// notifyDirDenial is what a model is told when it reaches for the phone's token.
const notifyDirDenial = "That directory holds the secrets of parley's phone notifications, which no agent may read."

// notifyDirMention is what every usual spelling of that directory contains, whether it begins with ~, $HOME or neither.
func notifyDirMention() string {
	return strings.TrimPrefix(config.NotifyDir(), filepath.Clean(config.Home())+"/")
}

// hookCommand is the shell command of an installed hook. It is harmless when
// parley is gone: some harnesses take a failing hook's stderr for a veto.
func (o SetupOptions) hookCommand(harness string, event Event, flags ...string) string {
	return text.Command(append([]string{o.Program, "hook", harness, event.Name}, flags...)) + " 2>/dev/null || true"
}

// bracedHookCommand is hookCommand for an entry that Cursor runs. Cursor appends the
// payload as a here-document, which without the braces would go to true.
func (o SetupOptions) bracedHookCommand(harness string, event Event, flags ...string) string {
	return "{ " + o.hookCommand(harness, event, flags...) + "; }"
}

// hookGroup is one event's entry in the layout that Claude Code and Codex share.
func hookGroup(command string, timeoutSeconds int) object {
	return object{"hooks": []object{{"type": "command", "command": command, "timeout": timeoutSeconds}}}
}

// mcpServer describes parley's MCP server in the form that most harnesses use.
func (o SetupOptions) mcpServer() object {
	return object{"command": o.Program, "args": []string{"mcp"}}
}

// mcpServerEntry registers parley's MCP server in a settings file's table of servers.
func mcpServerEntry(path, table string, server object) Entry {
	return Entry{Path: path, At: []string{table, "parley"}, Member: true, Value: server}
}

func jsonFile(path string, content any) File {
	return File{Path: path, Content: text.JSON(content) + "\n"}
}
