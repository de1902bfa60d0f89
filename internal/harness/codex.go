package harness

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/parley/parley/internal/config"
	"github.com/parley/parley/internal/screen"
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
		Hooks: Hooks{Events: events, Parse: parseCodexHook, Say: blockAtStop(addContext), Lazy: true},
		TUI: TUI{
			Start: startCodex, Sandboxed: true, ReadOnly: []string{"-s", "read-only"},
			Read: readCodex, Reset: "/clear",
		},
		Headless: Headless{Plan: planCodexJob, Read: readCodexLine},
		// Off the daemon its queue is polled every ten seconds, so a pane of the
		// session's own is the better route.
		Post: func(to Address, line string) Post {
			if to.HasPane || !IsName(to.Session) {
				return Post{}
			}
			return Post{Argv: []string{"codex", "queue", "--thread=" + to.Session, "--message=" + line}}
		},
		Setup: func(site Site) Plan { return setUpCodex(site, events) },
	}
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

func startCodex(l Launch) []string {
	argv := []string{"codex"}
	if l.Resume != "" {
		argv = append(argv, "resume")
	}
	argv = slices.Concat(argv, []string{"--no-daemon"}, codexTuning(l.Tuning), codexWritable(l.Writable))
	return slices.Concat(argv, l.Args, []string{"--"}, strings.Fields(l.Resume), []string{l.Prompt})
}

func codexWritable(dirs []string) (args []string) {
	for _, dir := range dirs {
		args = append(args, "--add-dir", dir)
	}
	return args
}

func codexTuning(t Tuning) []string {
	return slices.Concat(option("-m", t.Model), option("--config=model_reasoning_effort=", t.Effort))
}

func readCodex(s screen.Screen) Sight {
	box, ok := ruledBox(s, "›")
	switch {
	case !ok || strings.Contains(s.Title, "Action Required"):
		return dialog(s, "Would you like to", "Hooks need review", "Trust this folder?", "Sign in with", "enter to confirm", "enter to continue")
	case screen.Has(box.below, "Waiting for startup"):
		return Sight{}
	}
	spinning := strings.IndexFunc(s.Title, func(r rune) bool { return r >= '⠀' && r <= '⣿' }) == 0
	return box.sight(spinning || screen.Has(tail(box.above, 2), "esc to interrupt)"), screen.Has(box.above, "OpenAI Codex") && !hasTurn(box.above, "›"))
}

func codexHome() string { return homeOf("CODEX_HOME", ".codex") }

func setUpCodex(site Site, events []Event) Plan {
	settings := filepath.Join(codexHome(), "config.toml")
	var rules strings.Builder
	for _, verb := range Preapproved() {
		fmt.Fprintf(&rules, "prefix_rule(pattern=[\"parley\", \"%s\"], decision=\"allow\")\n", strings.ReplaceAll(verb, " ", `", "`))
	}
	plan := Plan{
		Files:  []File{{filepath.Join(codexHome(), "rules", "parley.rules"), rules.String()}},
		Skills: filepath.Join(codexHome(), "skills"),
		Steps:  []string{`start codex, and trust parley's hooks at "Hooks need review"; until then they do not run`},
	}
	// Codex trusts a hook by its place in the list, so these go on the end.
	for _, event := range events {
		plan.Entries = append(plan.Entries, Entry{
			Path: filepath.Join(codexHome(), "hooks.json"), At: []string{"hooks", event.Name}, Value: site.hookGroup("codex", event, 3),
		})
	}
	// The rules cover only plain commands. A pipe or a here-document stays inside.
	if site.HubDir != "" {
		plan.Entries = append(plan.Entries, Entry{Path: settings, At: []string{"sandbox_workspace_write", "writable_roots"}, Value: site.HubDir})
	}
	if site.MCP {
		server := site.server()
		server["default_tools_approval_mode"] = "approve"
		server["env_vars"] = []string{"PARLEY_HUB", "PARLEY_OWNER", "PARLEY_TERMINAL_ID", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "PGPASSFILE"}
		plan.Entries = append(plan.Entries, Entry{Path: settings, At: []string{"mcp_servers", "parley"}, Member: true, Value: server})
	}
	return plan
}

func planCodexJob(job Job) (Command, error) {
	powers := []string{"-s", "read-only", "--ignore-rules"} // An allow rule would override the sandbox.
	if job.Write {
		powers = append([]string{"-s", "workspace-write"}, codexWritable(job.Writable)...)
	}
	// Ignoring the user's settings would drop their provider too, so their MCP servers
	// are turned off by name.
	servers := map[string]any{}
	for _, dir := range []string{codexHome(), filepath.Join(config.Workspace(job.Dir), ".codex")} {
		var settings struct {
			Servers map[string]map[string]any `toml:"mcp_servers"`
		}
		if err := readSettings(filepath.Join(dir, "config.toml"), &settings); err != nil {
			return Command{}, err
		}
		for name, server := range settings.Servers {
			// An entry has to be whole even where Codex does not load the file.
			servers[name] = object{"enabled": false, "command": "false"}
			if server["url"] != nil {
				servers[name] = object{"enabled": false, "url": "http://localhost"}
			}
		}
	}
	var off strings.Builder
	if err := toml.NewEncoder(&off).SetTablesInline(true).Encode(object{"mcp_servers": servers}); err != nil {
		return Command{}, err
	}
	return Command{Argv: slices.Concat([]string{
		"codex", "exec", "--json", "--disable", "hooks", "--ephemeral", "--skip-git-repo-check",
		"-c", `approval_policy="never"`, "-c", "notify=[]", "-c", "features.plugins=false", "-c", "features.apps=false",
		"-c", strings.TrimSpace(off.String()),
	}, powers, codexTuning(job.Tuning), []string{"-"})}, nil
}

func readCodexLine(line []byte, a *Answer) bool {
	var e struct {
		Type, Message string
		Item          struct{ Type, Text string }
		Error         problem
		Usage         Usage
	}
	switch {
	case json.Unmarshal(line, &e) != nil:
		return false
	case e.Type == "error", e.Type == "turn.failed":
		a.Trouble = cmp.Or(e.Error.Message, e.Message)
		return false
	case e.Item.Type == "agent_message":
		a.Text = e.Item.Text
	case e.Type == "turn.completed":
		a.Done, a.Usage = true, e.Usage
	}
	return true
}
