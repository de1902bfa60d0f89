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
	}
	say := func(_ Event, text string) any { return object{"additionalContext": text} }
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
	return call, err
}

func startCopilot(l Launch) []string {
	argv := slices.Concat([]string{"copilot"}, option("--resume=", l.Resume), copilotTuning(l.Tuning))
	// Its settings have no place for rules that hold in every directory. The first is
	// for the MCP server.
	argv = append(argv, "--allow-tool=parley")
	for _, verb := range Preapproved() {
		argv = append(argv, "--allow-tool=shell(parley "+verb+":*)")
	}
	return slices.Concat(argv, l.Args, []string{"-i", l.Prompt})
}

func copilotTuning(t Tuning) []string {
	return slices.Concat(option("--model", t.Model), option("--reasoning-effort", t.Effort))
}
