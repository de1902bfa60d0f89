package harness

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/screen"
)

// cursor follows Cursor's documentation: the program cannot run without an
// account. No screen of it has been recorded, so it is never typed into.
func cursor() Harness {
	events := []Event{
		{"sessionStart", Start},
		{"beforeSubmitPrompt", Mute},
		{"postToolUse", Tool},
		{"stop", Stop},
		{"sessionEnd", End},
	}
	return Harness{
		Name: "cursor", Title: "Cursor", Program: "cursor-agent",
		Install: "see https://cursor.com/cli", Author: "Cursor <cursoragent@cursor.com>",
		Hooks: Hooks{Events: events, Parse: parseCursorHook, Say: func(event Event, text string) any {
			if event.Moment == Stop {
				return object{"followup_message": text}
			}
			return object{"additional_context": text}
		}},
		TUI: TUI{
			Start: func(l Launch) []string {
				return slices.Concat([]string{"cursor-agent"}, option("--resume=", l.Resume), option("--model", l.Model), l.Args, []string{"--", l.Prompt})
			},
			ReadOnly: []string{"--mode", "ask"}, Read: func(screen.Screen) ScreenState { return ScreenState{} },
		},
		Headless: Headless{Plan: planCursorJob, Read: readClaudeLine},
		Setup:    func(site Site) Plan { return setUpCursor(site, events) },
	}
}

func parseCursorHook(event Event, data []byte) (Call, error) {
	var p struct {
		Conversation string   `json:"conversation_id"`
		Session      string   `json:"session_id"`
		Roots        []string `json:"workspace_roots"`
		Prompt       string   `json:"prompt"`
	}
	err := json.Unmarshal(data, &p)
	// The editor runs many conversations in one process, and has no terminal.
	call := Call{Moment: event.Moment, Cause: Reset, Session: cmp.Or(p.Conversation, p.Session), Dir: cmp.Or(p.Roots...), Text: p.Prompt}
	call.Shared, call.Attended = !atTerminal(), !startedWith("-p", "--print")
	if event.Moment == End {
		call.Cause = Fresh
	}
	return call, err
}

func setUpCursor(site Site, events []Event) Plan {
	home := filepath.Join(config.Home(), ".cursor")
	hooks := filepath.Join(home, "hooks.json")
	plan := Plan{Skills: filepath.Join(home, "skills"), Entries: []Entry{{Path: hooks, At: []string{"version"}, Member: true, Value: 1}}}
	for _, event := range events {
		at := []string{"hooks", event.Name}
		plan.Entries = append(plan.Entries, Entry{Path: hooks, At: at, Value: object{"command": site.bracedHookCommand("cursor", event)}})
		plan.Outdated = append(plan.Outdated, Entry{Path: hooks, At: at, Value: object{"command": site.hookCommand("cursor", event)}})
	}
	if site.MCP {
		plan.Entries = append(plan.Entries, Entry{Path: filepath.Join(home, "mcp.json"), At: []string{"mcpServers", "parley"}, Member: true, Value: site.server()})
	}
	return plan
}

func planCursorJob(job Job) (Command, error) {
	argv := []string{"cursor-agent", "-p", "--trust", "--output-format", "stream-json"}
	if !job.Write {
		argv = append(argv, "--mode", "ask")
	}
	return Command{Argv: append(argv, option("--model", job.Model)...)}, nil
}
