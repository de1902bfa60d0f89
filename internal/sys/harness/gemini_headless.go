package harness

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"time"
)

func geminiHeadless() Headless {
	return Headless{
		Plan:        planGeminiJob,
		Read:        readGeminiLine,
		Transcripts: []string{".gemini/tmp/*/chats/*.jsonl", ".gemini/tmp/*/chats/*/*.jsonl"},
		Mentions:    true,
	}
}

// geminiReadOnly is a policy that allows only the reading tools. Plan mode is not enough,
// because a headless model may leave that mode by itself.
const geminiReadOnly = `[[rule]]
toolName = "*"
decision = "deny"
priority = 998

[[rule]]
toolName = ["read_file", "list_directory", "glob", "grep_search"]
decision = "allow"
priority = 999
`

// An administrator's policy outranks geminiReadOnly, and may allow a tool that writes.
// So a reader is not given those tools at all. The system's settings can replace the
// list of core tools, but can only add to the excluded ones.
var (
	geminiReadTools  = []string{"read_file", "list_directory", "glob", "grep_search"}
	geminiWriteTools = []string{"run_shell_command", "write_file", "replace"}
)

// geminiLoginFiles are the files in an account's directory that a job needs as they are.
var geminiLoginFiles = []string{
	"oauth_creds.json", "google_accounts.json", "gemini-credentials.json", "installation_id", ".env", "trustedFolders.json",
}

// planGeminiJob gives Gemini CLI a home of its own, with the user's login and settings,
// because Gemini CLI has no flag that turns hooks off or keeps a session unsaved.
func planGeminiJob(job Job) (Command, error) {
	home := gemini().CurrentAccount().geminiHome()
	userSettings := object{}
	if err := readSettings(filepath.Join(home, "settings.json"), &userSettings); err != nil {
		return Command{}, err
	}
	argv := []string{"gemini", "-o", "stream-json", "--allowed-mcp-server-names", "none", "-e", "none"}
	command := Command{
		Argv:  append(argv, optionalFlag("-m", job.Model)...),
		Env:   []string{"GEMINI_CLI_HOME=" + job.Scratch, "GEMINI_CLI_NO_RELAUNCH=true"},
		Files: []File{jsonFile(".gemini/settings.json", geminiJobSettings(job, userSettings))},
		Links: map[string]string{".env": filepath.Join(home, "..", ".env")},
	}
	for _, name := range geminiLoginFiles {
		command.Links[".gemini/"+name] = filepath.Join(home, name)
	}
	if !job.Write {
		return confineGemini(command, job)
	}
	command.Argv = append(command.Argv, "--approval-mode", "auto_edit")
	command.Links[".gemini/policies"] = filepath.Join(home, "policies")
	if !hasGeminiSettings(job.Dir, home) { // Only the user may choose to trust a project's settings.
		command.Argv = append(command.Argv, "--skip-trust")
	}
	return command, nil
}

// geminiJobSettings keeps those of the user's settings that a job needs, and turns hooks off.
func geminiJobSettings(job Job, user object) object {
	general := pickSettings(user["general"], "retryFetchErrors")
	general["maxAttempts"] = 2
	general["enableAutoUpdate"] = false
	advanced := pickSettings(user["advanced"], "dnsResolutionOrder", "excludedEnvVars")
	advanced["ignoreLocalEnv"] = true

	settings := pickSettings(user, "security", "model", "modelConfigs", "privacy", "telemetry", "billing", "tools")
	settings["hooksConfig"] = object{"enabled": false}
	settings["general"] = general
	settings["advanced"] = advanced
	settings["experimental"] = pickSettings(user["experimental"], "dynamicModelConfiguration", "gemma")
	if !job.Write {
		settings["tools"] = object{"core": geminiReadTools, "exclude": geminiWriteTools}
	}
	return settings
}

// hasGeminiSettings reports whether a project at or above dir has settings for Gemini CLI.
// The account's own directory does not count.
func hasGeminiSettings(dir, accountHome string) bool {
	settings := filepath.Join(dir, ".gemini")
	if _, err := os.Lstat(settings); err == nil && settings != accountHome {
		return true
	}
	parent := filepath.Dir(dir)
	return parent != dir && hasGeminiSettings(parent, accountHome)
}

// confineGemini makes a job read-only. Gemini CLI would run the hooks of a project that it
// starts in, so the job starts in a directory of links to the project's directories. A relative
// path can pass through a link to a directory, but Gemini CLI will not read a link to a file.
func confineGemini(command Command, job Job) (Command, error) {
	entries, err := os.ReadDir(job.Dir)
	if err != nil {
		return Command{}, err
	}
	for _, entry := range entries {
		if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			command.Links["start/"+entry.Name()] = filepath.Join(job.Dir, entry.Name())
		}
	}
	const policyFile = "read-only.toml"
	command.Unset = []string{"GEMINI_CLI_IDE_*"} // An editor's folders would join the workspace.
	command.Dir = filepath.Join(job.Scratch, "start")
	command.Argv = append(command.Argv, "--skip-trust", "--include-directories", job.Dir, "--policy", filepath.Join(job.Scratch, policyFile))
	command.Files = append(command.Files,
		File{Path: policyFile, Content: geminiReadOnly},
		File{Path: "start/GEMINI.md", Content: "The project is in " + job.Dir + ". Name its files by their absolute paths there.\n"})
	return command, nil
}

func readGeminiLine(line []byte, answer *Answer) Progress {
	var event struct {
		Type, Role, Content, Status, Message string
		Error                                struct{ Type, Message string }
		Tool                                 string `json:"tool_name"`
		Call                                 string `json:"tool_id"`
		Parameters                           json.RawMessage
		Stats                                geminiStats
	}
	if err := json.Unmarshal(line, &event); err != nil {
		return NoProgress
	}
	if event.Type == "result" {
		answer.Usage = event.Stats.usage()
	}
	isFailedResult := event.Type == "result" && event.Status != "success"
	switch {
	case event.Type == "tool_use": // Only the text after the last tool call is the answer.
		answer.Text = ""
		answer.beginCall(event.Call, event.Tool, event.Parameters)
	case event.Type == "tool_result": // A tool that nobody could approve is not offered at all.
		isUnoffered := event.Error.Type == "tool_not_registered"
		if isUnoffered {
			answer.unoffered = append(answer.unoffered, answer.calls[event.Call])
		}
		isForbidden := event.Error.Type == "policy_violation" || isUnoffered
		answer.endCall(event.Call, isForbidden || strings.HasPrefix(event.Error.Message, "Path not in workspace"))
	case event.Type == "message" && event.Role == "assistant":
		answer.Text += event.Content
	case event.Type == "error" || isFailedResult:
		answer.LastError = event.Error.Message + event.Message
		answer.Limit = limitIn(answer.LastError, time.Now())
		return Failing
	case event.Type == "result":
		answer.Done = true
	}
	answer.Limit = Limit{}
	return Advancing
}
