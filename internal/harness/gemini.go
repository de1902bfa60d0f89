package harness

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/parley/parley/internal/screen"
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
		Name: "gemini", Title: "Gemini CLI", Program: "gemini",
		Install: "npm install -g @google/gemini-cli", Author: "Gemini CLI <noreply@google.com>",
		Hooks: Hooks{Events: events, Parse: parseGeminiHook, Say: blockAtStop(addContext)},
		TUI: TUI{
			Start: func(l Launch) []string {
				return slices.Concat([]string{"gemini"}, option("-m", l.Model), l.Args, l.resumeOrPrompt("--resume=", "-i"))
			},
			// It takes an Enter within 40 ms for part of the paste.
			Read: readGemini, Gap: 45 * time.Millisecond, Reset: "/clear",
		},
		Headless: Headless{Plan: planGeminiJob, Read: readGeminiLine, Mentions: true},
		Setup:    func(site Site) Plan { return setUpGemini(site, events) },
	}
}

func parseGeminiHook(event Event, data []byte) (Call, error) {
	call, p, err := parsePayload(event, data)
	call.Attended = atTerminal() && !startedWith("-p", "--prompt")
	if event.Moment == Blocked && p.Notification != "ToolPermission" {
		call.Moment = Ignored
	}
	return call, err
}

// readGemini finds the box below the last rule: a line of hints, what has been
// typed, and a footer.
func readGemini(s screen.Screen) Sight {
	top := screen.Last(s.Lines, isRule)
	rows := tail(s.Lines[top+1:], len(s.Lines))
	first := slices.IndexFunc(rows, func(row screen.Line) bool {
		return strings.HasPrefix(row.Text, " >") || strings.HasPrefix(row.Text, " *")
	})
	working := strings.Contains(s.Title, "Working")
	if top < 0 || first < 0 || first > 5 || screen.Has(rows, "╭", "╰") || !working && !strings.Contains(s.Title, "Ready") {
		return dialog(s, "Allow execution of", "Apply this change?", "Do you trust the files", "How would you like to authenticate", "● 1.")
	}
	end := first + 1
	for end < len(rows) && (rows[end].Text == "" || strings.HasPrefix(rows[end].Text, "   ")) {
		end++
	}
	if !holdsCursor(s, top+1+first, top+1+end) || len(rows)-end >= maxFooter {
		return Sight{}
	}
	if strings.HasPrefix(rows[first].Text[2:], " /") { // The rows below a command are its menu.
		end = first + 1
	}
	box := inputBox{above: s.Lines[:top], input: typed(rows[first:end], rows[first].Text[1:2])}
	if box.input == "Type your message or @path/to/file" {
		box.input = ""
	}
	return box.sight(working, !hasTurn(box.above, ">"))
}

func geminiHome() string { return filepath.Join(homeOf("GEMINI_CLI_HOME", ""), ".gemini") }

func setUpGemini(site Site, events []Event) Plan {
	extension := filepath.Join(geminiHome(), "extensions", "parley")
	manifest, hooks := object{"name": "parley", "version": "1.0.0"}, object{}
	for _, event := range events {
		hooks[event.Name] = []object{site.hookGroup("gemini", event, 10000)}
	}
	policy := fmt.Sprintf("[[rule]]\ntoolName = \"run_shell_command\"\ncommandPrefix = [\"parley %s\"]\ndecision = \"allow\"\npriority = 100\n",
		strings.Join(Preapproved(), `", "parley `))
	if site.MCP {
		manifest["mcpServers"] = object{"parley": site.server()}
		policy += "\n[[rule]]\nmcpName = \"parley\"\ntoolName = \"*\"\ndecision = \"allow\"\npriority = 100\n"
	}
	return Plan{
		Files: []File{
			jsonFile(filepath.Join(extension, "gemini-extension.json"), manifest),
			jsonFile(filepath.Join(extension, "hooks", "hooks.json"), object{"hooks": hooks}),
			{filepath.Join(geminiHome(), "policies", "parley.toml"), policy},
		},
		Skills: filepath.Join(extension, "skills"),
		Steps:  []string{"restart any session that is running"},
	}
}

// geminiReadOnly is a policy. Plan mode will not do: headless, the model may
// leave it by itself.
const geminiReadOnly = `[[rule]]
toolName = "*"
decision = "deny"
priority = 998

[[rule]]
toolName = ["read_file", "list_directory", "glob", "grep_search"]
decision = "allow"
priority = 999
`

// planGeminiJob gives Gemini CLI a home of its own, with the user's login and
// settings. It has no flag that turns hooks off or keeps a session unsaved.
func planGeminiJob(job Job) (Command, error) {
	settings := object{}
	if err := readSettings(filepath.Join(geminiHome(), "settings.json"), &settings); err != nil {
		return Command{}, err
	}
	kept := object{"hooksConfig": object{"enabled": false}, "general": object{"maxAttempts": 2, "enableAutoUpdate": false}}
	kept["advanced"] = object{"ignoreLocalEnv": true}
	for _, key := range []string{"security", "model", "modelConfigs", "privacy", "telemetry", "billing"} {
		if value, ok := settings[key]; ok {
			kept[key] = value
		}
	}
	if tools, ok := settings["tools"]; ok && job.Write {
		kept["tools"] = tools
	}
	c := Command{
		Argv:  slices.Concat([]string{"gemini", "-o", "stream-json", "--allowed-mcp-server-names", "none", "-e", "none"}, option("-m", job.Model)),
		Env:   []string{"GEMINI_CLI_HOME=" + job.Scratch, "GEMINI_CLI_NO_RELAUNCH=true"},
		Files: []File{jsonFile(".gemini/settings.json", kept)},
		Links: map[string]string{".env": filepath.Join(geminiHome(), "..", ".env")},
	}
	for _, name := range []string{"oauth_creds.json", "google_accounts.json", "gemini-credentials.json", "installation_id", ".env", "trustedFolders.json"} {
		c.Links[".gemini/"+name] = filepath.Join(geminiHome(), name)
	}
	if !job.Write {
		return confineGemini(c, job)
	}
	c.Argv = append(c.Argv, "--approval-mode", "auto_edit")
	c.Links[".gemini/policies"] = filepath.Join(geminiHome(), "policies")
	if !hasGeminiSettings(job.Dir) { // Whether to trust those is the user's choice.
		c.Argv = append(c.Argv, "--skip-trust")
	}
	return c, nil
}

// hasGeminiSettings reports whether a project at or above dir has any.
func hasGeminiSettings(dir string) bool {
	settings := filepath.Join(dir, ".gemini")
	if _, absent := os.Lstat(settings); absent == nil && settings != geminiHome() {
		return true
	}
	return dir != filepath.Dir(dir) && hasGeminiSettings(filepath.Dir(dir))
}

// confineGemini makes a job read-only. Started in the project it would take hooks from
// there, so it starts among links to the rest of the project. A relative path can pass
// through a link to a directory, but Gemini CLI will not read a link to a file.
func confineGemini(c Command, job Job) (Command, error) {
	c.Dir = filepath.Join(job.Scratch, "start")
	c.Argv = append(c.Argv, "--skip-trust", "--include-directories", job.Dir, "--policy", filepath.Join(job.Scratch, "read-only.toml"))
	c.Files = append(c.Files, File{"read-only.toml", geminiReadOnly},
		File{"start/GEMINI.md", "The project is in " + job.Dir + ". Name its files by their absolute paths there.\n"})
	entries, err := os.ReadDir(job.Dir)
	for _, entry := range entries {
		if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			c.Links["start/"+entry.Name()] = filepath.Join(job.Dir, entry.Name())
		}
	}
	return c, err
}

func readGeminiLine(line []byte, a *Answer) bool {
	var e struct {
		Type, Role, Content, Status, Message string
		Error                                problem
		Stats                                Usage
	}
	switch {
	case json.Unmarshal(line, &e) != nil:
		return false
	case e.Type == "tool_use":
		a.Text = ""
	case e.Type == "message" && e.Role == "assistant":
		a.Text += e.Content
	case e.Type == "error", e.Type == "result" && e.Status != "success":
		a.Trouble = e.Error.Message + e.Message
		return false
	case e.Type == "result":
		a.Done, a.Usage = true, e.Stats
	}
	return true
}
