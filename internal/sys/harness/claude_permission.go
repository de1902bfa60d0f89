package harness

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/proc"
)

func claudePermissions() Permissions {
	return Permissions{Decide: decideForClaude, TakesMessage: true, IsAsking: isClaudeAsking, readRow: readClaudeCall}
}

// claudeQuestionTools open a dialog that asks for a choice, where "allow" would make one.
var claudeQuestionTools = []string{"AskUserQuestion", "ExitPlanMode", "EnterPlanMode"}

// claudePermission describes the call in a hook's payload.
func claudePermission(p commonPayload) Permission {
	permission := describeClaudeCall(p.Tool, parseToolInput(p.ToolInput))
	if p.Tool == "Bash" && permission.Subject != "" {
		permission.Detail = inDirectory(p.Dir, permission.Detail)
	}
	permission.Transcript = p.Transcript
	if IsName(p.SubagentID) {
		permission.Transcript = filepath.Join(strings.TrimSuffix(p.Transcript, ".jsonl"), "subagents", "agent-"+p.SubagentID+".jsonl")
	}
	// A headless run has no dialog: it would only wait for the hook.
	hasDialog := !startedWith("-p", "--print", "--input-format")
	if hasDialog && permission.Detail != "" && !slices.Contains(claudeQuestionTools, p.Tool) {
		permission.Route = ByHook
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
		calls.add(c.ID, describeClaudeCall(c.Name, parseToolInput(c.Input)))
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
