package harness

import (
	"encoding/json"
	"os"
)

func claude() Harness {
	return Harness{
		Name:  "claude",
		Title: "Claude Code",
		Hooks: Hooks{
			Events: []Event{
				{"SessionStart", Start},
				{"UserPromptSubmit", Prompt},
				{"PostToolUse", Tool},
				{"PostToolUseFailure", Tool},
				{"PermissionRequest", Blocked},
				{"Notification", Idle},
				{"Stop", Stop},
				{"StopFailure", Idle},
				{"SessionEnd", End},
			},
			Parse: parseClaudeHook,
			Say: func(event Event, text string) any {
				return map[string]any{"hookSpecificOutput": map[string]string{
					"hookEventName": event.Name, "additionalContext": text,
				}}
			},
		},
	}
}

func parseClaudeHook(event Event, payload []byte) (Call, error) {
	var p struct {
		Session      string `json:"session_id"`
		Dir          string `json:"cwd"`
		Source       string `json:"source"`
		Reason       string `json:"reason"`
		Prompt       string `json:"prompt"`
		LastMessage  string `json:"last_assistant_message"`
		Tool         string `json:"tool_name"`
		Notification string `json:"notification_type"`
		Subagent     string `json:"agent_id"`
		Cursor       string `json:"cursor_version"`
	}
	if err := json.Unmarshal(payload, &p); err != nil {
		return Call{}, err
	}
	call := Call{
		Moment:   event.Moment,
		Session:  p.Session,
		Dir:      p.Dir,
		Text:     p.Prompt + p.LastMessage,
		Attended: os.Getenv("CLAUDE_CODE_SESSION_ATTENDED") != "0",
		Subagent: p.Subagent != "",
		Channel:  os.Getenv("CLAUDE_CODE_MESSAGING_SOCKET"),
	}
	switch p.Source + p.Reason {
	case "clear":
		call.Cause = Reset
	case "resume":
		call.Cause = Resume
	case "compact":
		call.Cause = Compact
	}
	switch {
	case p.Cursor != "": // Cursor also runs the hooks in Claude Code's settings.
		call.Moment = Ignored
	case event.Name == "Notification" && p.Notification != "idle_prompt":
		call.Moment = Ignored
	case event.Moment == Blocked:
		call.Text = "permission to use " + p.Tool
	}
	return call, nil
}
