package harness

import (
	"encoding/json"
	"strings"

	"github.com/parley/parley/internal/sys/screen"
)

// Copilot CLI draws no dialog while its hook runs, so the hook cannot wait beside one.
func copilotPermissions() Permissions {
	return Permissions{Keys: copilotOptionKeys, readRow: readCopilotRequest}
}

const (
	copilotShell = "bash"
	copilotEdit  = "edit"
	// copilotPath is no tool, but a dialog of its own for a call that reaches outside the workspace.
	copilotPath = "path"
)

// copilotPermission finds the request in the transcript, since the hook gives only a sentence.
func copilotPermission(p copilotPayload, transcript string) Permission {
	label, subject, _ := strings.Cut(p.Message, ": ")
	tool := ""
	switch label {
	case "Run command":
		tool = copilotShell
	case "Edit file":
		tool = copilotEdit
	case "Path permission needed":
		tool = copilotPath
	}
	told := Permission{Tool: tool, Detail: p.Message, Subject: subject}
	recorded := copilotPermissions().awaitRecord(transcript, told, func(other Permission) bool {
		return tool == "" && other.Route == NoRoute || other.Tool == tool && other.Subject == subject
	})
	if recorded.Route == ByKey {
		recorded.Detail = inDirectory(p.Cwd, recorded.Detail)
	}
	return recorded
}

// copilotEndedCall has no ruling: one call may have had several dialogs.
func copilotEndedCall(p copilotPayload) EndedCall {
	args := parseToolInput(p.ToolArgs)
	if p.ToolName == copilotShell {
		return EndedCall{Call: callKey(copilotShell, args.text("command"))}
	}
	return EndedCall{Call: callKey(copilotEdit, args.text("path"))}
}

func readCopilotRequest(calls *callLog, line []byte) {
	var row struct {
		Type string
		Data struct {
			RequestID                        string
			PermissionRequest, PromptRequest json.RawMessage
			Result                           struct{ Kind string }
		}
	}
	if !containsAny(line, `"permission.`, `"session.resume"`) || json.Unmarshal(line, &row) != nil {
		return
	}
	data := row.Data
	switch {
	case row.Type == "session.resume":
		calls.endAll()
	case row.Type == "permission.requested":
		calls.add(data.RequestID, describeCopilotRequest(parseToolInput(data.PermissionRequest), parseToolInput(data.PromptRequest)))
	case row.Type == "permission.completed" && strings.HasPrefix(data.Result.Kind, "approved"):
		calls.end(data.RequestID, Granted)
	case row.Type == "permission.completed":
		calls.end(data.RequestID, Refused)
	}
}

// describeCopilotRequest takes what a call needs, and the part of that which this dialog asks about.
func describeCopilotRequest(need, prompt toolInput) Permission {
	need = need.without("toolCallId", "intention", "canOfferSessionApproval")
	described := inputPermission(need.text("kind"), need.without("kind"))
	switch need.text("kind") {
	case "shell":
		parsed := []string{"commands", "commandSegments", "possiblePaths", "possibleUrls", "hasWriteFileRedirection", "shellType"}
		described = commandPermission(copilotShell, need.text("fullCommandText"), need.without(parsed...).without("kind", "fullCommandText"))
	case "write":
		others := need.without("kind", "fileName", "diff", "newFileContents", "fileEdits")
		described = changePermission(copilotEdit, need.text("fileName"), need.text("diff"), others)
	}
	paths, _ := prompt["paths"].([]any)
	switch kind := prompt.text("kind"); {
	case kind == "commands" || kind == "write":
		described.Route = ByKey
	case kind == "path" && len(paths) == 1:
		described.Tool = copilotPath
		described.Subject, _ = paths[0].(string)
		described.Detail = toolInput{"outside_the_workspace": described.Subject}.lines()[0] + "\n" + described.Detail
		described.Route = ByKey
	}
	return described
}

func copilotOptionKeys(s screen.Screen, p Permission) (OptionKeys, bool) {
	d := framedDialog(s)
	isShown := false
	switch p.Tool {
	case copilotShell:
		isShown = d.asks("Do you want to run this command?") && d.insetIs(p.Subject)
	case copilotEdit:
		isShown = d.asks("Do you want to create "+p.Subject+"?") || d.asks("Do you want to edit "+p.Subject+"?")
	case copilotPath:
		isShown = d.asks("Do you want to allow this?") && d.insetIs(p.Subject)
	}
	hasOptions := d.offers("Yes", "No, and tell Copilot what to do differently (Esc to stop)") || d.offers("Yes", "No (Esc)")
	return OptionKeys{Allow: '1', Deny: EscapeKey}, isShown && hasOptions
}
