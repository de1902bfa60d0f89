package harness

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/sys/screen"
)

func claudePermissions() Permissions {
	return Permissions{
		Decide:       decideForClaude,
		TakesMessage: true,
		Keys:         claudeOptionKeys,
		readActivity: readClaudeActivity,
		readRow:      readClaudeCall,
	}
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
	lines := withoutClaudeDiffPanel(s.Lines)
	d := splitAtOptions(trimmedRows(lines))
	isShown := false
	switch name := filepath.Base(p.Subject); p.Tool {
	case "Bash":
		isShown = d.asks("Do you want to proceed?") && claudeShownCommand(lines) == screen.Squeeze(p.Subject)
	case "Write":
		isShown = d.asks("Do you want to create "+name+"?") || d.asks("Do you want to overwrite "+name+"?")
	case "Edit":
		isShown = d.asks("Do you want to make this edit to " + name + "?")
	}
	return OptionKeys{Allow: '1', Deny: EscapeKey}, isShown && d.offers("Yes", "No")
}

func isDashedRule(row string) bool { return strings.HasPrefix(row, "╌") }

// withoutClaudeDiffPanel cuts off the panel of changed files, at whose edge a dialog's rules end.
func withoutClaudeDiffPanel(lines []screen.Line) []screen.Line {
	rule, _, hasPanel := strings.Cut(lastMatch(lines, isDashedRule), "│")
	if !hasPanel {
		return lines
	}
	cut := make([]screen.Line, len(lines))
	for i, line := range lines {
		cut[i].Text = ansi.Truncate(line.Text, ansi.StringWidth(rule), "")
	}
	return cut
}

// claudeShownCommand is the text between the last two dashed rules, squeezed. A command's own
// rows are indented, and may have a bar before them.
func claudeShownCommand(lines []screen.Line) string {
	end := screen.Last(lines, isDashedRule)
	top := screen.Last(lines[:max(end, 0)], isDashedRule)
	if top < 0 {
		return ""
	}
	var command strings.Builder
	for _, line := range lines[top+1 : end] {
		command.WriteString(strings.TrimPrefix(line.Text, " │"))
	}
	return screen.Squeeze(command.String())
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
		Type, ToolUseID, Name string
		Input                 json.RawMessage
		Message               struct{ Content []claudeContent }
	}
	if !containsAny(line, `"tool_use"`, `"tool_result"`, `"call-started"`) || json.Unmarshal(line, &row) != nil {
		return
	}
	switch row.Type {
	case "call-started": // After a quick answer, it can come before the row that makes the call.
		claudeContent{Type: "tool_use", ID: row.ToolUseID, Name: row.Name, Input: row.Input}.addTo(calls)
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
		calls.refuse(c.ResultOf, string(c.Content))
	default:
		calls.end(c.ResultOf, NoRuling)
	}
}

// readClaudeActivity reads the file that `claude agents` lists a session from.
func readClaudeActivity(account Account, process proc.ID) Activity {
	content, err := os.ReadFile(filepath.Join(account.claudeHome(), "sessions", fmt.Sprintf("%d.json", process.PID())))
	if err != nil {
		return Unrecognised
	}
	var session struct{ Status string }
	if err := json.Unmarshal(content, &session); err != nil {
		return Unrecognised
	}
	switch session.Status {
	case "":
		return Unrecognised
	case "waiting":
		return Dialog
	case "idle":
		return Ready
	}
	return Working
}
