package harness

import (
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/parley/parley/internal/sys/screen"
)

// No hook of Gemini CLI's can allow a call.
func geminiPermissions() Permissions {
	return Permissions{Keys: geminiOptionKeys, readRow: readGeminiCall}
}

const (
	geminiShell = "run_shell_command"
	// geminiEdit stands for write_file and replace, which the hook does not tell apart.
	geminiEdit = "edit"
)

// geminiPermission takes a call's arguments from the transcript. Only that gives a command's directory.
func geminiPermission(p commonPayload) Permission {
	details := parseToolInput(p.Details)
	switch details.text("type") {
	case "exec":
		told := commandPermission(geminiShell, details.text("command"), nil)
		recorded := geminiPermissions().awaitRecord(p.Transcript, told, told.isSameCall)
		recorded.Detail = inDirectory(p.Dir, recorded.Detail)
		return recorded
	case "edit":
		told := changePermission(geminiEdit, details.text("filePath"), details.text("fileDiff"), nil)
		told.Call = geminiEditKey(told.Subject)
		recorded := geminiPermissions().awaitRecord(p.Transcript, told, told.isSameCall)
		recorded.Subject = told.Subject
		recorded.Detail = told.Detail
		return recorded
	}
	return inputPermission(details.text("type"), details.without("type"))
}

// geminiEditKey goes by the file's name, since a call may give its path relative to the workspace.
func geminiEditKey(path string) string { return callKey(geminiEdit, filepath.Base(path)) }

func describeGeminiCall(tool string, input toolInput) Permission {
	switch tool {
	case geminiShell:
		return commandPermission(tool, input.text("command"), input.without("command", "description")).by(ByKey)
	case "write_file", "replace":
		return Permission{Tool: geminiEdit, Subject: input.text("file_path"), Call: geminiEditKey(input.text("file_path")), Route: ByKey}
	}
	return inputPermission(tool, input)
}

// readGeminiCall takes a message, which is written again each time that one of its calls moves on.
func readGeminiCall(calls *callLog, line []byte) {
	var row struct {
		Type      string
		ToolCalls []struct {
			ID, Name, Status string
			Args             json.RawMessage
		}
	}
	if !containsAny(line, `"toolCalls"`, `"type":"user"`) || json.Unmarshal(line, &row) != nil {
		return
	}
	if row.Type == "user" {
		calls.endAll()
	}
	for _, call := range row.ToolCalls {
		calls.add(call.ID, describeGeminiCall(call.Name, parseToolInput(call.Args)))
		switch call.Status {
		case "success":
			calls.end(call.ID, Granted)
		case "cancelled", "error": // Either may come before the call has run, or after.
			calls.end(call.ID, NoRuling)
		}
	}
}

func geminiOptionKeys(s screen.Screen, p Permission) (OptionKeys, bool) {
	d := framedDialog(s)
	if !d.offers("Allow once", "No, suggest changes (esc)") || d.lacksTop || len(d.body) == 0 {
		return OptionKeys{}, false
	}
	title := d.body[0]
	isCommand := p.Tool == geminiShell && strings.HasPrefix(title, "? Shell ") && d.insetIs(p.Subject)
	isEdit := p.Tool == geminiEdit && d.asks("Apply this change?") && strings.Contains(title, filepath.Base(p.Subject))
	return OptionKeys{Allow: '1', Deny: EscapeKey}, isCommand || isEdit
}
