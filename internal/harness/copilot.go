package harness

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/screen"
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
		Hooks:    Hooks{Events: events, Parse: parseCopilotHook, Say: blockAtStop(say), Lazy: true},
		TUI:      TUI{Start: startCopilot, Read: readCopilot, Reset: "/clear"},
		Headless: Headless{Plan: planCopilotJob, Read: readCopilotLine, Mentions: true},
		Setup:    func(site Site) Plan { return setUpCopilot(site, events) },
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

func readCopilot(s screen.Screen) Sight {
	box, ok := ruledBox(s, "❯")
	if !ok || screen.Has(box.below, "╭", "╰", "to select") {
		return dialog(s, "Do you want to", "Do you trust the files", "Confirm folder trust", "to select")
	}
	if box.input == "/clear [prompt]" { // Its hint is drawn like typing.
		box.input = "/clear"
	}
	return box.sight(screen.Has(box.below, "Working", "esc ", "Loading"), !hasTurn(box.above, "❯"))
}

func copilotHome() string { return homeOf("COPILOT_HOME", ".copilot") }

func setUpCopilot(site Site, events []Event) Plan {
	hooks := object{}
	for _, event := range events {
		hooks[event.Name] = []object{{"type": "command", "bash": site.hookCommand("copilot", event), "timeoutSec": 10}}
	}
	plan := Plan{
		Files:  []File{jsonFile(filepath.Join(copilotHome(), "hooks", "parley.json"), object{"version": 1, "hooks": hooks})},
		Skills: filepath.Join(copilotHome(), "skills"),
		Steps:  []string{"restart any session that is running; one that you start yourself asks before it first runs parley"},
	}
	if site.MCP {
		server := site.server()
		server["type"], server["tools"] = "local", []string{"*"}
		plan.Entries = []Entry{{Path: filepath.Join(copilotHome(), "mcp-config.json"), At: []string{"mcpServers", "parley"}, Member: true, Value: server}}
	}
	return plan
}

// planCopilotJob gives Copilot CLI a home of its own, with the user's login and
// model, and without their hooks, plugins, MCP servers and trusted folders.
func planCopilotJob(job Job) (Command, error) {
	kept := object{}
	for _, name := range []string{"config.json", "settings.json"} {
		var settings object
		if err := readSettings(filepath.Join(copilotHome(), name), &settings); err != nil {
			return Command{}, err
		}
		for key, value := range settings {
			if word := strings.ToLower(key); key == "model" || strings.Contains(word, "logged") || strings.Contains(word, "token") {
				kept[key] = value
			}
		}
	}
	powers := []string{"--available-tools=view,grep,glob"}
	if job.Write {
		powers = []string{"--allow-tool=write"}
	}
	return Command{
		Argv: slices.Concat([]string{"copilot", "--output-format", "json", "--disable-builtin-mcps", "--no-ask-user", "--no-auto-update"},
			powers, copilotTuning(job.Tuning)),
		Env:   []string{"COPILOT_HOME=" + job.Scratch},
		Files: []File{jsonFile("config.json", kept)},
	}, nil
}

func readCopilotLine(line []byte, a *Answer) bool {
	var e struct {
		Type     string
		ExitCode int
		Data     struct{ Content, Message json.RawMessage }
	}
	if json.Unmarshal(line, &e) != nil {
		return false
	}
	switch e.Type {
	case "assistant.message":
		_ = json.Unmarshal(e.Data.Content, &a.Text) // Other events give it other shapes.
	case "session.error":
		_ = json.Unmarshal(e.Data.Message, &a.Trouble)
	case "result":
		a.Done = e.ExitCode == 0
	}
	return strings.HasPrefix(e.Type, "assistant.") || strings.HasPrefix(e.Type, "tool.")
}
