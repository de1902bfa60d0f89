package harness

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/config"
	"github.com/parley/parley/internal/screen"
	"github.com/parley/parley/internal/text"
)

// opencodePlugin stands in for the hooks that OpenCode does not have.
//
//go:embed opencode.js
var opencodePlugin string

func opencode() Harness {
	return Harness{
		Name: "opencode", Title: "OpenCode", Program: "opencode",
		Install: "npm install -g opencode-ai", Author: "OpenCode <noreply@opencode.ai>",
		Hooks: Hooks{
			Events: []Event{
				{"chat.message", Prompt},
				{"tool.execute.after", Tool},
				{"permission.asked", Blocked},
				{"permission.replied", Unblocked},
				{"session.compacted", Start},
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
		Headless: Headless{Plan: planOpenCodeJob, Read: readOpenCodeLine},
		Post: func(to Address, line string) Post {
			return postJSON(to.Channel, object{"session": to.Session, "text": line})
		},
		Setup: setUpOpenCode,
	}
}

func parseOpenCodeHook(event Event, data []byte) (Call, error) {
	var p struct {
		Session, Dir, Text, Channel string
		Subagent                    bool
	}
	err := json.Unmarshal(data, &p)
	// A process shows one session at a time, so another id in it is a reset.
	call := Call{Moment: event.Moment, Cause: Reset, Session: p.Session, Dir: p.Dir, Text: p.Text, Channel: p.Channel}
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

// readOpenCode finds a box with a bar down its left side, whose last row names
// the agent and the model.
func readOpenCode(s screen.Screen) Sight {
	bottom := screen.Last(s.Lines, func(text string) bool { return strings.HasPrefix(strings.TrimSpace(text), "╹▀") })
	// A menu of commands sits on top of it, with a bar down both sides.
	top := screen.Last(s.Lines[:max(bottom, 0)], func(text string) bool {
		return !strings.HasPrefix(strings.TrimSpace(text), "┃") || strings.HasPrefix(strings.TrimSpace(text), "┃ /") && strings.Count(text, "┃") > 1
	}) + 1
	if bottom-top < 2 || !holdsCursor(s, top, bottom) {
		return dialog(s, "Permission required", "enter confirm")
	}
	// A side bar may share these rows, so they are cut at the box's right edge.
	edge := len([]rune(s.Lines[bottom].Text[:strings.LastIndex(s.Lines[bottom].Text, "▀")])) + 1
	rows := slices.Clone(s.Lines[top : bottom-1])
	for i, row := range rows {
		runes := []rune(row.Text)
		rows[i].Solid = string(runes[:min(edge, len(runes))])
	}
	box := inputBox{input: typed(rows, "┃")}
	fresh := strings.HasPrefix(box.input, "Ask anything")
	if fresh {
		box.input = ""
	}
	return box.sight(screen.Has(s.Lines[bottom:], "esc interrupt", "esc again", "■", "⬝"), fresh)
}

func opencodeHome() string { return filepath.Join(config.XDGConfigHome(), "opencode") }

func setUpOpenCode(site Site) Plan {
	plan := Plan{
		Files: []File{{
			filepath.Join(opencodeHome(), "plugins", "parley.js"),
			strings.Replace(opencodePlugin, `"PARLEY_PROGRAM"`, text.JSON(site.Program), 1),
		}},
		Skills: filepath.Join(opencodeHome(), "skills"),
		Steps:  []string{"restart any session that is running"},
	}
	if site.MCP {
		plan.Entries = []Entry{{
			Path: filepath.Join(opencodeHome(), "opencode.json"), At: []string{"mcp", "parley"}, Member: true,
			Value: object{"type": "local", "command": []string{site.Program, "mcp"}},
		}}
	}
	return plan
}

func planOpenCodeJob(job Job) (Command, error) {
	// An agent's own permissions outrank the user's, and its plan agent may use
	// the shell, so the job gets an agent of its own. The last rule that matches wins.
	var rules any = json.RawMessage(`{"*":"deny","read":{"*":"allow","*.env":"deny","*.env.*":"deny"},"grep":"allow","glob":"allow","list":"allow"}`)
	if job.Write {
		var err error
		if rules, err = openCodeDenials(job.Dir); err != nil {
			return Command{}, err
		}
	}
	agent := object{"mode": "primary", "permission": rules}
	servers := object{}
	paths := []string{os.Getenv("OPENCODE_CONFIG"), filepath.Join(opencodeHome(), "config.json")}
	for _, dir := range []string{opencodeHome(), homeOf("OPENCODE_CONFIG_DIR", ".opencode")} {
		paths = append(paths, filepath.Join(dir, "opencode.json"), filepath.Join(dir, "opencode.jsonc"))
	}
	for _, path := range paths {
		var settings struct{ MCP object }
		if err := readSettings(path, &settings); err != nil {
			return Command{}, err
		}
		for name := range settings.MCP {
			servers[name] = object{"enabled": false}
		}
	}
	return Command{
		Argv: slices.Concat([]string{"opencode", "run", "--pure", "--format", "json", "--agent", "parley", "--title", "parley"},
			option("-m", job.Model), option("--variant", job.Effort)),
		Env: []string{
			"OPENCODE_DB=" + filepath.Join(job.Scratch, "sessions.db"), "OPENCODE_DISABLE_PROJECT_CONFIG=1",
			"OPENCODE_CONFIG_CONTENT=" + text.JSON(object{
				"agent": object{"parley": agent}, "mcp": servers, "snapshot": false, "share": "disabled", "lsp": false, "formatter": false,
			}),
		},
	}, nil
}

// openCodeDenials gives what the project's settings forbid, or would have asked about.
// The rest of them is left out, as it can name programs or undo the user's rules.
func openCodeDenials(dir string) (object, error) {
	denied := object{}
	// One word stands for every tool, or for every use of one.
	members := func(rule any) object {
		if each, ok := rule.(object); ok {
			return each
		}
		return object{"*": rule}
	}
	for _, dir := range []string{config.Workspace(dir), dir} {
		for _, name := range []string{"opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"} {
			var settings struct{ Permission any }
			if err := readSettings(filepath.Join(dir, name), &settings); err != nil {
				return nil, err
			}
			for tool, rule := range members(settings.Permission) {
				for pattern, action := range members(rule) {
					if action != "deny" && action != "ask" {
						continue
					}
					if pattern == "*" { // Some tools take no patterns.
						denied[tool] = "deny"
					} else if denied[tool] == nil {
						denied[tool] = object{pattern: "deny"}
					} else if patterns, ok := denied[tool].(object); ok {
						patterns[pattern] = "deny"
					}
				}
			}
		}
	}
	return denied, nil
}

func readOpenCodeLine(line []byte, a *Answer) bool {
	var e struct {
		Type string
		Part struct {
			Text, Reason string
			Cost         float64
			Tokens       struct{ Input, Output int64 }
		}
		Error struct {
			Name string
			Data problem
		}
	}
	if json.Unmarshal(line, &e) != nil {
		return false
	}
	switch e.Type {
	case "text":
		a.Text = e.Part.Text
	case "error":
		a.Trouble, a.Done = cmp.Or(e.Error.Data.Message, e.Error.Name), false
	case "step_finish":
		a.Done = e.Part.Reason == "stop"
		a.Usage = Usage{a.Usage.InputTokens + e.Part.Tokens.Input, a.Usage.OutputTokens + e.Part.Tokens.Output, a.Usage.CostUSD + e.Part.Cost}
	}
	return true
}
