package harness

import (
	"cmp"
	"encoding/json"

	"github.com/parley/parley/internal/sys/proc"
)

// Hooks is a harness's side of `parley hook`.
type Hooks struct {
	// Events are the hooks that parley installs.
	Events []Event
	// Parse reads an event's payload, and the hook's environment if need be.
	Parse func(event Event, payload []byte) (Call, error)
	// Say is what a hook prints to put text before the model, as a value to
	// encode as JSON. At a Stop it also makes the turn go on.
	Say func(event Event, text string) any
	// Placed, if set, reports whether the harness's own record of a prompt, which
	// Call.Record leads to, says that no person typed it.
	Placed func(record string) bool
	// Escapes are the characters that the harness rewrites in what a hook adds to a
	// prompt or to a tool's result.
	Escapes string
	// Lazy is set when no hook tells of a new context until its first prompt.
	Lazy bool
}

// Event is one of a harness's hooks.
type Event struct {
	Name   string // the harness's name for it
	Moment Moment
}

// Moment is a point in a session's life, in words that all harnesses share.
type Moment int

// The model can be spoken to at Prompt, Tool and Stop.
const (
	Ignored   Moment = iota // nothing that parley acts on
	Start                   // a session begins, or its context does
	Prompt                  // a turn begins
	Mute                    // a turn begins, and the hook cannot add to it
	Tool                    // a tool call has ended
	Unblocked               // a dialog has been answered
	Blocked                 // a dialog waits for a person
	Stop                    // the turn is about to end, and can be held back
	Idle                    // the turn has ended, and cannot
	End                     // the session is over
	Permit                  // it asks about a pre-approved command; what Say gives allows it
)

// Cause is why a session started or ended.
type Cause int

// Of these only Fresh makes a new unit.
const (
	Fresh   Cause = iota // the program was started, or is quitting
	Reset                // the same program goes on under a new session id
	Resume               // an earlier conversation is taken up
	Compact              // the context was summarised
)

// Call is one firing of a hook.
type Call struct {
	Moment  Moment // the event's, unless the payload says otherwise
	Cause   Cause  // at Start and End
	Session string
	Dir     string
	// Text is the prompt at Prompt, what the dialog asks at Blocked, and the
	// model's last message at Stop and Idle.
	Text string
	// Turn names the turn that is running, in a harness whose prompt hook also fires for a
	// prompt that is typed ahead.
	Turn string
	// Record says where the harness notes who gave the prompt.
	Record string
	// Attended is set when a person can type into the session.
	Attended bool
	// BackgroundTasks is how many of the session's tasks go on after the turn, at Stop.
	// The harness begins another turn when one of them ends.
	BackgroundTasks int
	// Subagent is set when the hook fired for one of the session's subagents,
	// whose context is not the session's.
	Subagent bool
	// Shared is set when the hook's parent process and environment serve
	// several sessions, and so say nothing about this one.
	Shared bool
	// Launcher is set at End when the harness's launcher may start it again.
	Launcher proc.ID
	// Channel is where the session can be woken without keystrokes. It is
	// stored in the hub, so it holds no secret. After the session's first hook, empty
	// means that it has not changed.
	Channel string
}

// payload has the fields of the hook payloads that Claude Code, Codex and Gemini
// CLI share.
type payload struct {
	Session        string `json:"session_id"`
	Dir            string `json:"cwd"`
	Source         string `json:"source"`
	Reason         string `json:"reason"`
	Prompt         string `json:"prompt"`
	PromptID       string `json:"prompt_id"`
	TurnID         string `json:"turn_id"`
	Transcript     string `json:"transcript_path"`
	LastMessage    string `json:"last_assistant_message"`
	Response       string `json:"prompt_response"`
	Tool           string `json:"tool_name"`
	Notification   string `json:"notification_type"`
	Message        string `json:"message"`
	Subagent       string `json:"agent_id"`
	PermissionMode string `json:"permission_mode"`
	Cursor         string `json:"cursor_version"`
}

func parsePayload(event Event, data []byte) (Call, payload, error) {
	var p payload
	err := json.Unmarshal(data, &p)
	call := Call{Moment: event.Moment, Session: p.Session, Dir: p.Dir, Text: p.Prompt, Subagent: p.Subagent != ""}
	call.Turn = cmp.Or(p.PromptID, p.TurnID)
	call.Cause = parseCause(cmp.Or(p.Source, p.Reason))
	switch event.Moment {
	case Stop, Idle:
		call.Text = cmp.Or(p.LastMessage, p.Response)
	case Blocked:
		call.Text = cmp.Or(p.Message, "permission to use "+p.Tool)
	}
	return call, p, err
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

func addContext(event Event, text string) any {
	return object{"hookSpecificOutput": object{"hookEventName": event.Name, "additionalContext": text}}
}

// blockAtStop is the Say of a harness whose turn goes on only if it is vetoed.
func blockAtStop(otherwise func(Event, string) any) func(Event, string) any {
	return func(event Event, text string) any {
		if event.Moment == Stop {
			return object{"decision": "block", "reason": text}
		}
		return otherwise(event, text)
	}
}
