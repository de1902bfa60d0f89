package harness

import (
	"slices"
	"time"
)

func gemini() Harness {
	events := []Event{
		{"SessionStart", Start},
		{"BeforeAgent", Prompt},
		{"AfterTool", Tool},
		{"Notification", Blocked},
		{"AfterAgent", Stop},
		{"SessionEnd", End},
	}
	return Harness{
		Name:             "gemini",
		Title:            "Gemini CLI",
		Program:          "gemini",
		Install:          "npm install -g @google/gemini-cli",
		Author:           "Gemini CLI <noreply@google.com>",
		Tested:           Versions{Oldest: "0.61.0", Newest: "0.72.0"},
		AccountVariables: []string{"GEMINI_CLI_HOME"},
		Hooks:            Hooks{Events: events, Parse: parseGeminiHook, Output: addContextOrBlockStop, Escapes: "<>"},
		TUI: TUI{
			Start:        startGemini,
			Read:         readGemini,
			PasteDelay:   45 * time.Millisecond, // Gemini CLI takes an Enter within 40 ms for part of the paste.
			TurnEndDelay: 500 * time.Millisecond,
			Interruption: Interruption{ByEscape: true},
			Reset:        "/clear",
		},
		Headless:    geminiHeadless(),
		Ledger:      geminiLedger(),
		Permissions: geminiPermissions(),
		ReadDenials: geminiReadDenials,
		Setup:       func(options SetupOptions) Plan { return setUpGemini(options, events) },
	}
}

// startGemini leaves out the prompt, which Gemini CLI would run behind its trust dialog.
func startGemini(l Launch) []string {
	return slices.Concat([]string{"gemini"}, optionalFlag("-m", l.Model), l.Args, optionalFlag("--resume=", l.Resume))
}

func parseGeminiHook(event Event, data []byte) (Call, error) {
	call, p, err := parseCommonPayload(event, data)
	if err != nil {
		return Call{}, err
	}
	call.Attended = atTerminal() && !startedWith("-p", "--prompt")
	// /resume fires no hook, so the next prompt is the first sign of the other session id.
	if event.Moment == Prompt && call.Attended {
		call.Cause = Reset
	}
	if event.Moment == Blocked && p.Notification != "ToolPermission" {
		call.Moment = Ignored
	}
	switch call.Moment {
	case Blocked:
		call.Permission = geminiPermission(p)
	case Tool:
		call.Ended = EndedCall{Call: describeGeminiCall(p.Tool, parseToolInput(p.ToolInput)).Call, Ruling: Granted}
	}
	// The same hook ends a turn that the API refused, whose prompt is then forgotten.
	if event.Moment == Stop {
		outcome := geminiLedger().Outcome(p.Transcript)
		if outcome.Failed || p.Response == "[no response text]" {
			call.Moment = Idle
			call.Text = ""
			call.Limit = outcome.Limit
		}
	}
	// Gemini CLI restarts under its launcher to apply some settings, such as trust in a folder.
	if event.Moment == End && call.Cause == Fresh {
		call.Launcher = launcherOf(HookProcess(), "gemini")
	}
	return call, nil
}
