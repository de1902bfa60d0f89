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
		Name:             "codex",
		Title:            "Codex",
		Program:          "codex",
		Install:          "npm install -g @openai/codex",
		Author:           "Codex <noreply@openai.com>",
		Tested:           Versions{Oldest: "0.164.0", Newest: "0.177.4"},
		AccountVariables: []string{"CODEX_HOME"},
		Hooks: Hooks{
			Events:              events,
			Parse:               parseCodexHook,
			Output:              addContextOrBlockStop,
			ReadPrompt:          readCodexPrompt,
			StartsAtFirstPrompt: true,
		},
		TUI: TUI{
			Start:        startCodex,
			Sandboxed:    true,
			Read:         readCodex,
			Interruption: Interruption{ByEscape: true, EndCommands: "/stop"},
			Reset:        "/clear",
		},
		Headless:    codexHeadless(),
		Ledger:      codexLedger(),
		Permissions: codexPermissions(),
		Post:        postToCodex,
		Setup:       func(options SetupOptions) Plan { return setUpCodex(options, events) },
	}
}

// codexQueuePoll is how often a session that does not use Codex's daemon reads its queue.
const codexQueuePoll = 10 * time.Second

func postToCodex(to Address, line string) Post {
	if !IsName(to.Session) {
		return Post{}
	}
	post := Post{
		Argv:      []string{"codex", "queue", "--thread=" + to.Session, "--message=" + line},
		IfIgnored: "type a prompt into it: after an interrupted turn, Codex holds its queue until then",
	}
	if to.HasPane { // A session that uses the daemon has no pane.
		post.Delay = codexQueuePoll
	}
	return post
}

func parseCodexHook(event Event, data []byte) (Call, error) {
	call, p, err := parseCommonPayload(event, data)
	if err != nil {
		return Call{}, err
	}
	switch event.Moment {
	case Blocked:
		call.Permission = codexPermission(p)
	case Tool:
		call.Ended = EndedCall{Call: describeCodexCall(p).Call, Ruling: Granted}
	}
	// The daemon has the environment of whichever pane happened to start it.
	onDaemon := startedWith("app-server")
	inOwnTerminal := !onDaemon && atTerminal() && !startedWith("exec", "e")
	call.Shared = onDaemon
	call.Attended = onDaemon || inOwnTerminal
	// /new looks like a launch, and /resume of a thread that is still loaded fires no hook.
	call.SoleSession = inOwnTerminal && !call.Subagent
	// In its own terminal Codex ends threads and goes on, so only the exit of its process
	// shows that it has quit.
	if event.Moment == End && inOwnTerminal {
		call.Moment = Ignored
	}
	return call, nil
}

func codexTuning(t Tuning) []string {
	return slices.Concat(optionalFlag("-m", t.Model), optionalFlag("--config=model_reasoning_effort=", t.Effort))
}
