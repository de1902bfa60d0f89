package harness

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/parley/parley/internal/sys/screen"
)

// cursor follows Cursor's documentation, because the program cannot run without an
// account. None of its screens has been recorded, so parley never types into it.
func cursor() Harness {
	events := []Event{
		{"sessionStart", Start},
		{"beforeSubmitPrompt", PromptWithoutContext},
		{"postToolUse", Tool},
		{"stop", Stop},
		{"sessionEnd", End},
	}
	return Harness{
		Name:    "cursor",
		Title:   "Cursor",
		Program: "cursor-agent",
		Install: "see https://cursor.com/cli",
		Author:  "Cursor <cursoragent@cursor.com>",
		Hooks:   Hooks{Events: events, Parse: parseCursorHook, Output: cursorHookOutput},
		TUI: TUI{
			Start: startCursor,
			Read:  func(screen.Screen) ScreenState { return ScreenState{Activity: Unrecognised} },
		},
		Headless: cursorHeadless(),
		Setup:    func(options SetupOptions) Plan { return setUpCursor(options, events) },
	}
}

func startCursor(l Launch) []string {
	argv := slices.Concat([]string{"cursor-agent"}, optionalFlag("--resume=", l.Resume), optionalFlag("--model", l.Model), l.Args)
	return append(argv, "--", l.Prompt)
}

func cursorHookOutput(event Event, text string) any {
	if event.Moment == Stop {
		return object{"followup_message": text}
	}
	return object{"additional_context": text}
}

func parseCursorHook(event Event, data []byte) (Call, error) {
	var p struct {
		Conversation string   `json:"conversation_id"`
		Session      string   `json:"session_id"`
		Roots        []string `json:"workspace_roots"`
		Prompt       string   `json:"prompt"`
	}
	if err := json.Unmarshal(data, &p); err != nil {
		return Call{}, err
	}
	call := Call{
		Moment:   event.Moment,
		Cause:    Reset,
		Session:  cmp.Or(p.Conversation, p.Session),
		Dir:      cmp.Or(p.Roots...),
		Text:     p.Prompt,
		Shared:   !atTerminal(), // The editor has no terminal, and runs many conversations in one process.
		Attended: !startedWith("-p", "--print"),
	}
	if event.Moment == End {
		call.Cause = Fresh
	}
	return call, nil
}
