package harness

import (
	"cmp"
	"encoding/json"
)

// commonPayload has the fields of the hook payloads that Claude Code, Codex and Gemini
// CLI share.
type commonPayload struct {
	Session        string          `json:"session_id"`
	Dir            string          `json:"cwd"`
	Source         string          `json:"source"`
	Reason         string          `json:"reason"`
	Prompt         string          `json:"prompt"`
	PromptID       string          `json:"prompt_id"`
	TurnID         string          `json:"turn_id"`
	Transcript     string          `json:"transcript_path"`
	LastMessage    string          `json:"last_assistant_message"`
	Response       string          `json:"prompt_response"`
	Tool           string          `json:"tool_name"`
	ToolInput      json.RawMessage `json:"tool_input"`
	Details        json.RawMessage `json:"details"`
	Notification   string          `json:"notification_type"`
	Message        string          `json:"message"`
	SubagentID     string          `json:"agent_id"`
	PermissionMode string          `json:"permission_mode"`
	Error          any             `json:"error"`
	CursorVersion  string          `json:"cursor_version"`
}

// parseCommonPayload returns the Call that a payload describes, and the payload's fields.
func parseCommonPayload(event Event, data []byte) (Call, commonPayload, error) {
	var p commonPayload
	if err := json.Unmarshal(data, &p); err != nil {
		return Call{}, commonPayload{}, err
	}
	call := Call{
		Moment:   event.Moment,
		Cause:    parseCause(cmp.Or(p.Source, p.Reason)),
		Session:  p.Session,
		Dir:      p.Dir,
		Text:     p.Prompt,
		Turn:     cmp.Or(p.PromptID, p.TurnID),
		Subagent: p.SubagentID != "",
	}
	if !call.Subagent {
		call.Transcript = p.Transcript
	}
	switch event.Moment {
	case Prompt:
		if call.Turn != "" {
			call.Record = call.Turn + " " + p.Transcript
		}
	case Stop, Idle:
		call.Text = cmp.Or(p.LastMessage, p.Response)
	case Blocked:
		call.Text = p.Message
	}
	return call, p, nil
}

// parseCause reads SessionStart's source or SessionEnd's reason. A fork has the same source
// in a running program as in a new one, so only the hook's process tells them apart.
func parseCause(word string) Cause {
	switch word {
	case "clear", "fork":
		return Reset
	case "resume":
		return Resume
	case "compact":
		return Compact
	default:
		return Fresh
	}
}

// addContext is the hook output that adds text to the model's context.
func addContext(event Event, text string) any {
	return object{"hookSpecificOutput": object{"hookEventName": event.Name, "additionalContext": text}}
}

// blockStop is the hook output that vetoes the end of a turn, and gives the model the text.
func blockStop(text string) any { return object{"decision": "block", "reason": text} }

// addContextOrBlockStop is the Output of a harness whose turn goes on only if its end is vetoed.
func addContextOrBlockStop(event Event, text string) any {
	if event.Moment == Stop {
		return blockStop(text)
	}
	return addContext(event, text)
}
