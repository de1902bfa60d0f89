package harness

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/sys/screen"
)

func claudePermissions() Permissions {
	return Permissions{Decide: decideForClaude, TakesMessage: true, Keys: claudeOptionKeys, IsAsking: isClaudeAsking, readRow: readClaudeCall}
}

// claudeQuestionTools open a dialog that asks for a choice, where "allow" would make one.
var claudeQuestionTools = []string{"AskUserQuestion", "ExitPlanMode", "EnterPlanMode"}

// claudePermission describes the call in a hook's payload.
func claudePermission(p commonPayload) Permission {
	permission := describeClaudeCall(p.Tool, parseToolInput(p.ToolInput))
	permission.Transcript = p.Transcript
	isHeadless := startedWith("-p", "--print", "--input-format")
	switch {
	case isHeadless || permission.Detail == "" || slices.Contains(claudeQuestionTools, p.Tool):
	case p.SubagentID == "":
		permission.Route = ByHook
	case permission.Subject != "" && IsName(p.SubagentID):
		// A subagent's dialog may not be drawn until its hook has ended, so that cannot wait.
		transcript := filepath.Join(strings.TrimSuffix(p.Transcript, ".jsonl"), "subagents", "agent-"+p.SubagentID+".jsonl")
		permission = claudePermissions().awaitRecord(transcript, permission, permission.isSameCall)
	}
	if p.Tool == "Bash" && permission.Subject != "" {
		permission.Detail = inDirectory(p.Dir, permission.Detail)
	}
	return permission
}

func describeClaudeCall(tool string, input toolInput) Permission {
	path := input.text("file_path")
	switch {
	case tool == "Bash" && input.text("command") != "":
		return commandPermission(tool, input.text("command"), input.without("command", "description"))
	case tool == "Write" && path != "":
		return changePermission(tool, path, marked("+", input.text("content")), input.without("file_path", "content"))
	case tool == "Edit" && path != "":
		change := marked("-", input.text("old_string")) + "\n" + marked("+", input.text("new_string"))
		return changePermission(tool, path, change, input.without("file_path", "old_string", "new_string"))
	}
	return inputPermission(tool, input)
}

func claudeOptionKeys(s screen.Screen, p Permission) (OptionKeys, bool) {
	d := splitAtOptions(trimmedRows(s.Lines))
	isShown := false
	switch name := filepath.Base(p.Subject); p.Tool {
	case "Bash":
		isShown = d.asks("Do you want to proceed?") && claudeShownCommand(s.Lines) == squeezed(p.Subject)
	case "Write":
		isShown = d.asks("Do you want to create "+name+"?") || d.asks("Do you want to overwrite "+name+"?")
	case "Edit":
		isShown = d.asks("Do you want to make this edit to " + name + "?")
	}
	return OptionKeys{Allow: '1', Deny: EscapeKey}, isShown && d.offers("Yes", "No")
}

// claudeShownCommand is the text between the last two dashed rules, squeezed. A command's own
// rows are indented, and may have a bar before them.
func claudeShownCommand(lines []screen.Line) string {
	isRule := func(row string) bool { return strings.HasPrefix(row, "╌") }
	end := screen.Last(lines, isRule)
	top := screen.Last(lines[:max(end, 0)], isRule)
	if top < 0 {
		return ""
	}
	var command string
	for _, line := range lines[top+1 : end] {
		command += squeezed(strings.TrimPrefix(line.Text, " │"))
	}
	return command
}

func decideForClaude(ruling Ruling, message string) any {
	decision := object{"behavior": "deny", "message": message}
	if ruling == Granted {
		decision = object{"behavior": "allow"}
	}
	return object{"hookSpecificOutput": object{"hookEventName": "PermissionRequest", "decision": decision}}
}

// claudeRejection begins the result of a call that was refused at the terminal.
const claudeRejection = "The user doesn't want to proceed"

func readClaudeCall(calls *callLog, line []byte) {
	var row struct {
		Type, ToolUseID string
		Message         struct{ Content []claudeContent }
	}
	if !containsAny(line, `"tool_use"`, `"tool_result"`, `"call-started"`) || json.Unmarshal(line, &row) != nil {
		return
	}
	switch row.Type {
	case "call-started":
		calls.end(row.ToolUseID, Granted)
	case "assistant", "user":
		for _, part := range row.Message.Content {
			part.addTo(calls)
		}
	}
}

// claudeContent is one part of a message.
type claudeContent struct {
	Type, ID, Name string
	Input          json.RawMessage
	ResultOf       string `json:"tool_use_id"`
	IsError        bool   `json:"is_error"`
	Content        messageText
}

func (c claudeContent) addTo(calls *callLog) {
	switch {
	case c.Type == "tool_use":
		calls.add(c.ID, describeClaudeCall(c.Name, parseToolInput(c.Input)).by(ByKey))
	case !c.IsError:
		calls.end(c.ResultOf, Granted)
	case hasAnyPrefix(string(c.Content), DenialMessage, claudeRejection):
		calls.end(c.ResultOf, Refused)
	default:
		calls.end(c.ResultOf, NoRuling)
	}
}

// isClaudeAsking reads the file that `claude agents` lists a session from.
func isClaudeAsking(account Account, process proc.ID) (isAsking, isKnown bool) {
	content, err := os.ReadFile(filepath.Join(account.claudeHome(), "sessions", fmt.Sprintf("%d.json", process.PID())))
	if err != nil {
		return false, false
	}
	var session struct{ Status string }
	if err := json.Unmarshal(content, &session); err != nil {
		return false, false
	}
	return session.Status == "waiting", session.Status != ""
}
