package harness

import (
	"slices"
	"time"
)

func codex() Harness {
	events := []Event{
		{"SessionStart", Start},
		{"UserPromptSubmit", Prompt},
		{"PostToolUse", Tool},
		{"PermissionRequest", Blocked},
		{"Stop", Stop},
		{"Interrupt", Idle},
		{"SessionEnd", End},
	}
	return Harness{
		Name: "codex", Title: "Codex", Program: "codex",
		Install: "npm install -g @openai/codex", Author: "Codex <noreply@openai.com>",
		Tested:           Versions{Oldest: "0.164.0", Newest: "0.177.4"},
		AccountVariables: []string{"CODEX_HOME"},
		Hooks:            Hooks{Events: events, Parse: parseCodexHook, Say: blockAtStop(addContext), Lazy: true},
		TUI: TUI{
			Start: startCodex, Sandboxed: true, ReadOnly: []string{"-s", "read-only"},
			Read: readCodex, Reset: "/clear",
		},
		Headless: codexHeadless(),
		Post:     postToCodex,
		Setup:    func(site Site) Plan { return setUpCodex(site, events) },
	}
}

// codexQueuePoll is how often a session off the daemon looks at its queue.
const codexQueuePoll = 10 * time.Second

func postToCodex(to Address, line string) Post {
	if !IsName(to.Session) {
		return Post{}
	}
	post := Post{
		Argv:      []string{"codex", "queue", "--thread=" + to.Session, "--message=" + line},
		IfIgnored: "type a prompt into it: after an interrupted turn, Codex holds its queue until then",
	}
	if to.HasPane { // A session on the daemon has none.
		post.Delay = codexQueuePoll
	}
	return post
}

func parseCodexHook(event Event, data []byte) (Call, error) {
	call, _, err := parsePayload(event, data)
	// The daemon has the environment of whichever pane happened to start it.
	call.Shared = startedWith("app-server")
	call.Attended = call.Shared || atTerminal() && !startedWith("exec", "e")
	// In a terminal of its own it ends threads and goes on, so only its process
	// tells that it has left.
	if event.Moment == End && call.Attended && !call.Shared {
		call.Moment = Ignored
	}
	return call, err
}

func codexTuning(t Tuning) []string {
	return slices.Concat(option("-m", t.Model), option("--config=model_reasoning_effort=", t.Effort))
}
