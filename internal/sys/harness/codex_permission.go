package harness

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/screen"
	"github.com/parley/parley/internal/text"
)

// Codex draws no dialog while its hook runs, so the hook cannot wait beside one.
func codexPermissions() Permissions {
	return Permissions{Keys: codexOptionKeys, readRow: readCodexCall}
}

const (
	codexShell = "Bash"
	codexPatch = "apply_patch"
)

// codexPatchedFile matches a line of a patch that names a file.
var codexPatchedFile = text.Pattern(`(?m)^\*\*\* (?:Add File|Update File|Delete File|Move to): (.+)$`)

// codexPermission takes a command's other arguments from the rollout. Only that says whether
// it is to leave the sandbox.
func codexPermission(p commonPayload) Permission {
	told := describeCodexCall(p)
	if p.Tool != codexShell {
		return told
	}
	recorded := codexPermissions().awaitRecord(p.Transcript, told, told.isSameCall)
	if recorded.Record != "" {
		recorded.Detail = inDirectory(p.Dir, recorded.Detail)
	}
	return recorded
}

func describeCodexCall(p commonPayload) Permission {
	input := parseToolInput(p.ToolInput)
	command := input.text("command")
	switch p.Tool {
	case codexShell:
		return commandPermission(p.Tool, command, nil)
	case codexPatch:
		var paths []string
		for _, match := range codexPatchedFile().FindAllStringSubmatch(command, -1) {
			paths = append(paths, match[1])
		}
		subject := strings.Join(paths, "\n")
		return Permission{Tool: p.Tool, Detail: inDirectory(p.Dir, command), Subject: subject, Call: callKey(p.Tool, command), Route: ByKey}
	}
	return inputPermission(p.Tool, input)
}

func readCodexCall(calls *callLog, line []byte) {
	if !containsAny(line, `"function_call`, `"CommandExecution"`, `"task_started"`) {
		return
	}
	var row struct {
		Payload struct {
			Type, Arguments string
			Call            string `json:"call_id"`
			Item            struct{ ID, Status string }
		}
	}
	if err := json.Unmarshal(line, &row); err != nil {
		return
	}
	p := row.Payload
	switch {
	case p.Type == "task_started":
		calls.endAll()
	case p.Type == "function_call":
		input := parseToolInput([]byte(p.Arguments))
		command := input.text("cmd") + input.text("command") // Its two shell tools differ.
		others := input.without("cmd", "command", "yield_time_ms", "max_output_tokens", "prefix_rule")
		calls.add(p.Call, commandPermission(codexShell, command, others).by(ByKey))
	case p.Type == "function_call_output":
		calls.end(p.Call, NoRuling)
	case p.Item.Status == "declined":
		calls.end(p.Item.ID, Refused)
	case p.Item.Status == "completed":
		calls.end(p.Item.ID, Granted)
	}
}

func codexOptionKeys(s screen.Screen, p Permission) (OptionKeys, bool) {
	d := splitAtOptions(trimmedRows(s.Lines))
	// Only the conversation reaches the screen's edge, and it may hold words like a title's.
	conversation := screen.Last(s.Lines[:len(d.body)], func(row string) bool { return row != "" && row[0] != ' ' })
	d.body = d.body[conversation+1:]
	isTitle := func(row string) bool { return strings.HasPrefix(row, "Would you like to ") }
	title := slices.IndexFunc(d.body, isTitle)
	// With a second title, a command might be posing as another's dialog.
	if title < 0 || slices.ContainsFunc(d.body[title+1:], isTitle) {
		return OptionKeys{}, false
	}
	if !d.offers("Yes, proceed (y)", "No, and tell Codex what to do differently (esc)") {
		return OptionKeys{}, false
	}
	return OptionKeys{Allow: 'y', Deny: EscapeKey}, codexAsksAbout(d.body[title:], p)
}

func codexAsksAbout(body []string, p Permission) bool {
	whole := screen.Squeeze(strings.Join(body, ""))
	if p.Tool == codexPatch {
		isUnnamed := func(path string) bool { return !strings.Contains(whole, screen.Squeeze(filepath.Base(path))) }
		namesEachFile := !slices.ContainsFunc(strings.Split(p.Subject, "\n"), isUnnamed)
		return strings.HasPrefix(whole, screen.Squeeze("Would you like to make the following edits?")) && namesEachFile
	}
	prompt := slices.IndexFunc(body, func(row string) bool { return strings.HasPrefix(row, "$ ") })
	isCommand := prompt >= 0 && strings.HasPrefix(whole, screen.Squeeze("Would you like to run the following command?"))
	return isCommand && p.Tool == codexShell && screen.Squeeze(strings.Join(body[prompt:], "")) == "$"+screen.Squeeze(p.Subject)
}
