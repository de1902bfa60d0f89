package harness

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/sys/screen"
	"github.com/parley/parley/internal/text"
)

// Permissions is how a harness's permission dialogs are answered.
type Permissions struct {
	// Decide returns what a waiting hook prints to answer its dialog, as a value to encode as
	// JSON. message is for the model, with Refused.
	Decide func(ruling Ruling, message string) any
	// TakesMessage is set if that message reaches the model.
	TakesMessage bool
	// Keys finds the options on a screen that shows the dialog for this very request.
	Keys func(screen.Screen, Permission) (keys OptionKeys, isShown bool)
	// IsAsking, if set, reports whether a running program says that it has a dialog open.
	IsAsking func(Account, proc.ID) (isAsking, isKnown bool)
	// readRow, if set, adds what one row of a transcript says of its calls.
	readRow func(*callLog, []byte)
}

// Permission is the tool call that a dialog asks about.
type Permission struct {
	Tool string `json:"tool"`
	// Detail is all that decides what the call does.
	Detail string `json:"detail"`
	// Subject is the command, or the file's path, or else empty.
	Subject string `json:"subject"`
	// Call is the same in the hook that tells of the call's end.
	Call  string `json:"call"`
	Route Route  `json:"route"`
	// Place sorts dialogs as the harness shows them, if its hooks say.
	Place string `json:"place"`
	// Transcript is where the ruling is recorded, if anywhere, and Record is the call's id there, if known.
	Transcript string `json:"transcript"`
	Record     string `json:"record"`
}

func (p Permission) by(route Route) Permission {
	p.Route = route
	return p
}

func (p Permission) isSameCall(other Permission) bool { return p.Call == other.Call }

// DenialMessage begins what a model is told when a person denies its call through parley.
const DenialMessage = "The user denied your request for permission."

// Route is the way by which an answer reaches a dialog.
type Route string

// The routes.
const (
	NoRoute Route = ""     // it is a question, or parley cannot tell all that it would allow
	ByHook  Route = "hook" // a hook waits beside the dialog, and prints the answer
	ByKey   Route = "key"  // a key is pressed in its pane
)

// Ruling is what became of a request for permission.
type Ruling string

// The rulings.
const (
	NoRuling Ruling = ""
	Granted  Ruling = "granted"
	Refused  Ruling = "refused"
)

// EndedCall is a tool call that no longer waits for permission.
type EndedCall struct {
	// Call is as in Permission.
	Call   string
	Ruling Ruling
}

// toolInput is a tool call's arguments.
type toolInput map[string]any

// parseToolInput keeps arguments that are no object as the one field "input".
func parseToolInput(raw json.RawMessage) toolInput {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber() // A large number would otherwise be shown rounded.
	if err := decoder.Decode(&value); err != nil || value == nil {
		return nil
	}
	if fields, isObject := value.(map[string]any); isObject {
		return fields
	}
	return toolInput{"input": value}
}

func (in toolInput) text(field string) string {
	value, _ := in[field].(string)
	return value
}

func (in toolInput) without(fields ...string) toolInput {
	rest := maps.Clone(in)
	for _, field := range fields {
		delete(rest, field)
	}
	return rest
}

func (in toolInput) only(field string) toolInput {
	if in[field] == nil {
		return nil
	}
	return toolInput{field: in[field]}
}

// inDirectory begins a detail with the directory from which its paths start.
func inDirectory(dir, detail string) string {
	return toolInput{"directory": dir}.lines()[0] + "\n" + detail
}

// commandPrompt comes before a command in a detail.
const commandPrompt = "$ "

// Gist is a detail for a line that may be cut: the command or the file comes first, and what came
// before it follows.
func Gist(detail string) string {
	lines := strings.Split(detail, "\n")
	isSubject := func(line string) bool {
		return strings.HasPrefix(line, commandPrompt) || strings.HasPrefix(line, "file: ")
	}
	start := max(slices.IndexFunc(lines, isSubject), 0)
	if start == 0 && strings.HasPrefix(detail, "directory: ") {
		start = 1
	}
	return strings.Join(slices.Concat(lines[start:], lines[:start]), "\n")
}

// lines gives each field as "name: value" on one line, in JSON, so that no value can pass for another field.
func (in toolInput) lines() []string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(in)) {
		encoded, _ := json.Marshal(in[name]) // It was decoded from JSON.
		value := strings.NewReplacer(`\\`, `\\`, `\u0026`, "&", `\u003c`, "<", `\u003e`, ">").Replace(string(encoded))
		if !IsName(name) {
			name = fmt.Sprintf("%q", name)
		}
		lines = append(lines, name+": "+value)
	}
	return lines
}

// commandPermission describes a shell command. others are the rest of its arguments, which come
// first: whatever follows the prompt is then the command.
func commandPermission(tool, command string, others toolInput) Permission {
	detail := strings.Join(append(others.lines(), commandPrompt+command), "\n")
	return Permission{Tool: tool, Detail: detail, Subject: command, Call: callKey(tool, command)}
}

// changePermission describes a change to a file.
func changePermission(tool, path, change string, others toolInput) Permission {
	lines := slices.Concat(toolInput{"file": path}.lines(), others.lines(), []string{change})
	return Permission{Tool: tool, Detail: strings.Join(lines, "\n"), Subject: path, Call: callKey(tool, path)}
}

// inputPermission describes any other call, by its whole input.
func inputPermission(tool string, input toolInput) Permission {
	detail := strings.Join(input.lines(), "\n")
	return Permission{Tool: tool, Detail: detail, Call: callKey(tool, detail)}
}

func callKey(tool, subject string) string {
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(tool+"\x00"+subject)))
}

// marked puts a diff's mark before each line of some text.
func marked(mark, content string) string {
	return mark + strings.ReplaceAll(content, "\n", "\n"+mark)
}

// Question is what the dialog asks, for a line of a notice. It is an agent's text, as it came.
func (p Permission) Question() string {
	if p.Tool == "" {
		return p.Detail
	}
	what := p.Subject
	if what == "" {
		what = strings.ReplaceAll(p.Detail, "\n", ", ")
	}
	if what == "" {
		return "permission to use " + p.Tool
	}
	return "permission to use " + text.Line(p.Tool, maxToolName) + ": " + what
}

const maxToolName = 60
