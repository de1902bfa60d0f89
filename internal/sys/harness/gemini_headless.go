package harness

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func geminiHeadless() Headless {
	return Headless{Plan: planGeminiJob, Read: readGeminiLine, Mentions: true}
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

// An administrator's policy outranks geminiReadOnly, and may allow a tool that writes.
// So a reader is not given those tools at all. The system's settings can replace the
// list of core tools, but can only add to the excluded ones.
var (
	geminiReadTools  = []string{"read_file", "list_directory", "glob", "grep_search"}
	geminiWriteTools = []string{"run_shell_command", "write_file", "replace"}
)

// pickSettings gives these members of a section of the settings, where it has them.
func pickSettings(section any, keys ...string) object {
	members, _ := section.(object)
	picked := object{}
	for _, key := range keys {
		if value, ok := members[key]; ok {
			picked[key] = value
		}
	}
	return picked
}

// planGeminiJob gives Gemini CLI a home of its own, with the user's login and
// settings. It has no flag that turns hooks off or keeps a session unsaved.
func planGeminiJob(job Job) (Command, error) {
	settings := object{}
	if err := readSettings(filepath.Join(gemini().CurrentAccount().geminiHome(), "settings.json"), &settings); err != nil {
		return Command{}, err
	}
	general := pickSettings(settings["general"], "retryFetchErrors")
	general["maxAttempts"] = 2
	general["enableAutoUpdate"] = false
	advanced := pickSettings(settings["advanced"], "dnsResolutionOrder", "excludedEnvVars")
	advanced["ignoreLocalEnv"] = true
	kept := object{
		"hooksConfig": object{"enabled": false}, "general": general, "advanced": advanced,
		"experimental": pickSettings(settings["experimental"], "dynamicModelConfiguration", "gemma"),
	}
	for _, key := range []string{"security", "model", "modelConfigs", "privacy", "telemetry", "billing"} {
		if value, ok := settings[key]; ok {
			kept[key] = value
		}
	}
	if tools, ok := settings["tools"]; ok && job.Write {
		kept["tools"] = tools
	}
	if !job.Write {
		kept["tools"] = object{"core": geminiReadTools, "exclude": geminiWriteTools}
	}
	c := Command{
		Argv:  slices.Concat([]string{"gemini", "-o", "stream-json", "--allowed-mcp-server-names", "none", "-e", "none"}, option("-m", job.Model)),
		Env:   []string{"GEMINI_CLI_HOME=" + job.Scratch, "GEMINI_CLI_NO_RELAUNCH=true"},
		Files: []File{jsonFile(".gemini/settings.json", kept)},
		Links: map[string]string{".env": filepath.Join(gemini().CurrentAccount().geminiHome(), "..", ".env")},
	}
	for _, name := range []string{"oauth_creds.json", "google_accounts.json", "gemini-credentials.json", "installation_id", ".env", "trustedFolders.json"} {
		c.Links[".gemini/"+name] = filepath.Join(gemini().CurrentAccount().geminiHome(), name)
	}
	if !job.Write {
		return confineGemini(c, job)
	}
	c.Argv = append(c.Argv, "--approval-mode", "auto_edit")
	c.Links[".gemini/policies"] = filepath.Join(gemini().CurrentAccount().geminiHome(), "policies")
	if !hasGeminiSettings(job.Dir) { // Whether to trust those is the user's choice.
		c.Argv = append(c.Argv, "--skip-trust")
	}
	return c, nil
}

// hasGeminiSettings reports whether a project at or above dir has any.
func hasGeminiSettings(dir string) bool {
	settings := filepath.Join(dir, ".gemini")
	if _, absent := os.Lstat(settings); absent == nil && settings != gemini().CurrentAccount().geminiHome() {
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

func readGeminiLine(line []byte, a *Answer) Progress {
	var e struct {
		Type, Role, Content, Status, Message string
		Error                                problem
		Stats                                Usage
	}
	switch {
	case json.Unmarshal(line, &e) != nil:
		return NoProgress
	case e.Type == "tool_use":
		a.Text = ""
	case e.Type == "message" && e.Role == "assistant":
		a.Text += e.Content
	case e.Type == "error", e.Type == "result" && e.Status != "success":
		a.Trouble = e.Error.Message + e.Message
		return Failing
	case e.Type == "result":
		a.Done, a.Usage = true, e.Stats
	}
	return Advancing
}
