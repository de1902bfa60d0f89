package harness

import (
	_ "embed"
	"encoding/json"
	"slices"
)

// opencodePlugin stands in for the hooks that OpenCode does not have.
//
//go:embed opencode.js
var opencodePlugin string

func opencode() Harness {
	return Harness{
		Name: "opencode", Title: "OpenCode", Program: "opencode",
		Install: "npm install -g opencode-ai", Author: "OpenCode <noreply@opencode.ai>",
		Tested:           Versions{Oldest: "1.18.25", Newest: "1.19.5"},
		AccountVariables: []string{"OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR"},
		Hooks: Hooks{
			Events: []Event{
				{"chat.message", Prompt},
				{"tool.execute.after", Tool},
				{"permission.asked", Blocked},
				{"permission.replied", Unblocked},
				{"question.asked", Blocked},
				{"question.replied", Unblocked},
				{"session.compacted", Start},
				{"session.error", Idle},
				{"session.idle", Stop},
			},
			Parse: parseOpenCodeHook, Say: func(_ Event, text string) any { return text }, Lazy: true,
		},
		TUI: TUI{
			Start: func(l Launch) []string {
				return slices.Concat([]string{"opencode"}, option("-m", l.Model), l.Args, l.resumeOrPrompt("--session=", "--prompt"))
			},
			Read: readOpenCode, Reset: "/new",
		},
		Headless: opencodeHeadless(),
		Post: func(to Address, line string) Post {
			return postJSON(to.Channel, object{"session": to.Session, "text": line})
		},
		Setup: setUpOpenCode,
	}
}

func parseOpenCodeHook(event Event, data []byte) (Call, error) {
	var p struct {
		Session, Turn, Dir, Text, Channel string
		Subagent                          bool
	}
	err := json.Unmarshal(data, &p)
	// A process shows one session at a time, so another id in it is a reset.
	call := Call{Moment: event.Moment, Cause: Reset, Session: p.Session, Turn: p.Turn, Dir: p.Dir, Text: p.Text, Channel: p.Channel}
	call.Shared = startedWith("serve", "web", "acp")
	call.Attended = call.Shared || atTerminal() && !startedWith("run")
	switch {
	case p.Subagent:
		call.Moment = Ignored
	case event.Moment == Start:
		call.Cause = Compact
	}
	return call, err
}
