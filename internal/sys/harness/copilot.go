package harness

import (
	"cmp"
	"encoding/json"
	"slices"
)

func copilot() Harness {
	// sessionStart is left out: Copilot CLI fires it only with the first prompt.
	events := []Event{
		{"userPromptSubmitted", Prompt},
		{"postToolUse", Tool},
		{"notification", Blocked},
		{"agentStop", Stop},
		{"preCompact", Start},
		{"permissionRequest", Permit},
	}
	return Harness{
		Name:             "copilot",
		Title:            "Copilot CLI",
		Program:          "copilot",
		Install:          "npm install -g @github/copilot",
		Author:           "Copilot CLI <noreply@github.com>",
		Tested:           Versions{Oldest: "1.0.81", Newest: "1.0.102"},
		AccountVariables: []string{"COPILOT_HOME"},
		Hooks:            Hooks{Events: events, Parse: parseCopilotHook, Output: copilotHookOutput, StartsAtFirstPrompt: true},
		TUI:              TUI{Start: startCopilot, Read: readCopilot, Interruption: Interruption{ByEscape: true}, Reset: "/clear"},
		Headless:         copilotHeadless(),
		Ledger:           copilotLedger(),
		Permissions:      copilotPermissions(),
		ReadDenials:      copilotReadDenials,
		Setup:            func(options SetupOptions) Plan { return setUpCopilot(options, events) },
	}
}

func copilotHookOutput(event Event, text string) any {
	switch event.Moment {
	case Stop:
		return blockStop(text)
	case Permit:
		return object{"behavior": "allow"}
	default:
		return object{"additionalContext": text}
	}
}

// copilotPayload has the fields of all of Copilot CLI's hook payloads.
type copilotPayload struct {
	SessionID, Cwd, Prompt, Message string
	Notification                    string `json:"notification_type"`
	TranscriptPath                  string
	ToolName                        string
	ToolArgs                        json.RawMessage
	ToolInput                       struct{ Command any }
}

func parseCopilotHook(event Event, data []byte) (Call, error) {
	var p copilotPayload
	if err := json.Unmarshal(data, &p); err != nil {
		return Call{}, err
	}
	call := Call{
		Moment:   event.Moment,
		Cause:    Reset, // A process shows one session at a time, so a new id in it is a reset.
		Session:  p.SessionID,
		Dir:      p.Cwd,
		Text:     p.Prompt + p.Message,
		Attended: atTerminal() && !startedWith("-p", "--prompt"),
	}
	call.Transcript = cmp.Or(p.TranscriptPath, copilotTranscript(p.SessionID))
	switch event.Moment {
	case Start:
		call.Cause = Compact
	case Blocked:
		if p.Notification == "permission_prompt" {
			call.Permission = copilotPermission(p, call.Transcript)
		} else {
			call.Moment = Ignored
		}
	case Tool:
		call.Ended = copilotEndedCall(p)
	case Permit:
		if !p.mayBeAllowed() {
			call.Moment = Ignored
		}
	}
	return call, nil
}

// mayBeAllowed reports whether a permission request is for a pre-approved parley command
// that no rule of the user's restricts.
func (p copilotPayload) mayBeAllowed() bool {
	command, _ := p.ToolInput.Command.(string)
	if p.ToolName != "bash" || !isPreapproved(command) {
		return false
	}
	return !copilotRestrictsShell(HookProcess().Args(), p.Cwd)
}

func startCopilot(l Launch) []string {
	argv := slices.Concat([]string{"copilot"}, optionalFlag("--resume=", l.Resume), copilotTuning(l.Tuning))
	argv = append(argv, "--allow-tool=parley") // the MCP server
	return slices.Concat(argv, l.Args, []string{"-i", l.Prompt})
}

func copilotTuning(t Tuning) []string {
	return slices.Concat(optionalFlag("--model", t.Model), optionalFlag("--reasoning-effort", t.Effort))
}
