package harness

import (
	"encoding/json"
	"slices"
)

func copilot() Harness {
	// Its sessionStart comes with the first prompt, and so adds nothing.
	events := []Event{
		{"userPromptSubmitted", Prompt},
		{"postToolUse", Tool},
		{"notification", Blocked},
		{"agentStop", Stop},
		{"preCompact", Start},
		{"permissionRequest", Permit},
	}
	say := func(event Event, text string) any {
		if event.Moment == Permit {
			return object{"behavior": "allow"}
		}
		return object{"additionalContext": text}
	}
	return Harness{
		Name: "copilot", Title: "Copilot CLI", Program: "copilot",
		Install: "npm install -g @github/copilot", Author: "Copilot CLI <noreply@github.com>",
		Tested:           Versions{Oldest: "1.0.81", Newest: "1.0.102"},
		AccountVariables: []string{"COPILOT_HOME"},
		Hooks:            Hooks{Events: events, Parse: parseCopilotHook, Say: blockAtStop(say), Lazy: true},
		TUI:              TUI{Start: startCopilot, Read: readCopilot, Reset: "/clear"},
		Headless:         copilotHeadless(),
		Setup:            func(site Site) Plan { return setUpCopilot(site, events) },
	}
}

func parseCopilotHook(event Event, data []byte) (Call, error) {
	var p struct {
		SessionID, Cwd, Prompt, Message string
		Notification                    string `json:"notification_type"`
		ToolName                        string
		ToolInput                       struct{ Command any }
	}
	err := json.Unmarshal(data, &p)
	// A process shows one session at a time, so another id in it is a reset.
	call := Call{Moment: event.Moment, Cause: Reset, Session: p.SessionID, Dir: p.Cwd, Text: p.Prompt + p.Message}
	call.Attended = atTerminal() && !startedWith("-p", "--prompt")
	if event.Moment == Start {
		call.Cause = Compact
	}
	if event.Moment == Blocked && p.Notification != "permission_prompt" {
		call.Moment = Ignored
	}
	if event.Moment == Permit {
		command, _ := p.ToolInput.Command.(string)
		if p.ToolName != "bash" || !isPreapproved(command) || copilotRestrictsShell(HookProcess().Args(), p.Cwd) {
			call.Moment = Ignored
		}
	}
	return call, err
}

func startCopilot(l Launch) []string {
	argv := slices.Concat([]string{"copilot"}, option("--resume=", l.Resume), copilotTuning(l.Tuning))
	argv = append(argv, "--allow-tool=parley") // the MCP server
	return slices.Concat(argv, l.Args, []string{"-i", l.Prompt})
}

func copilotTuning(t Tuning) []string {
	return slices.Concat(option("--model", t.Model), option("--reasoning-effort", t.Effort))
}
