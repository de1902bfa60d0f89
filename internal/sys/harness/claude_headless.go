package harness

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

func claudeHeadless() Headless {
	return Headless{Plan: planClaudeJob, Read: readClaudeLine, Mentions: true}
}

func planClaudeJob(job Job) (Command, error) {
	argv := []string{
		"claude", "-p", "--safe-mode", "--no-session-persistence",
		"--output-format", "stream-json", "--verbose", "--include-partial-messages",
	}
	command := Command{
		Argv: slices.Concat(argv, claudeJobPermissions(job), claudeTuning(job.Tuning)),
		Env:  []string{"CLAUDE_CODE_MAX_RETRIES=2"}, // By default it retries for three minutes.
	}
	if job.Write {
		return command, nil
	}
	return confineClaude(command, job)
}

// confineClaude keeps a job's reading to its directory. Lists in Claude Code's settings add up,
// and additionalDirectories would widen that, so the job gets the user's settings less their permissions.
func confineClaude(command Command, job Job) (Command, error) {
	settings, err := claudeSettingsFor(job.Project)
	if err != nil {
		return Command{}, err
	}
	delete(settings, "hooks")
	settings["permissions"] = object{"blockReadsOutsideWorkingDirectories": true}
	const file = "settings.json"
	command.Files = append(command.Files, jsonFile(file, settings))
	command.Argv = append(command.Argv, "--setting-sources=", "--settings", filepath.Join(job.Scratch, file))
	return command, nil
}

// claudeSettingsFor merges the user's settings with a project's, which may choose its provider.
// They can also name a program, so a project's count only if the user has trusted it.
func claudeSettingsFor(project string) (object, error) {
	account := claude().CurrentAccount()
	var state struct {
		Projects map[string]struct{ HasTrustDialogAccepted bool }
	}
	if err := readSettings(filepath.Join(account.dir("CLAUDE_CONFIG_DIR", ""), ".claude.json"), &state); err != nil {
		return nil, err
	}
	files := []string{filepath.Join(account.claudeHome(), "settings.json")}
	isTrusted := func(dir string) bool { return state.Projects[dir].HasTrustDialogAccepted }
	if project != "" && slices.ContainsFunc(Reading{Dir: project}.dirs(), isTrusted) {
		files = append(files, claudeProjectFiles(project)...)
	}
	merged := object{}
	for _, file := range files {
		var settings object
		if err := readSettings(file, &settings); err != nil {
			return nil, err
		}
		mergeTables(merged, settings)
	}
	return merged, nil
}

// claudeJobPermissions returns the arguments that limit what a job may do.
func claudeJobPermissions(job Job) []string {
	// A permission mode alone yields to the user's allow rules; a tool list does not.
	args := []string{"--tools", "Read,Grep,Glob", "--permission-mode", "dontAsk"}
	if job.Write {
		args = []string{"--permission-mode", "acceptEdits"}
	}
	args = append(args, optionalFlag("--tools=", strings.Join(job.Tools, ","))...)
	// Safe mode starts no MCP server, but it leaves managed settings in force.
	denied := slices.Concat(job.Denied, []string{"mcp__*"})
	args = append(args, "--disallowedTools="+strings.Join(denied, ","))
	if !claudeMCPIsManaged() {
		args = append(args, "--strict-mcp-config")
	}
	return args
}

func readClaudeLine(line []byte, answer *Answer) Progress {
	var event struct {
		Type, Subtype, Result string
		IsError               bool    `json:"is_error"`
		Status                int     `json:"error_status"`
		Cost                  float64 `json:"total_cost_usd"`
		Usage                 Usage
		Event                 struct {
			Delta struct{ Text, Thinking string }
		}
	}
	if err := json.Unmarshal(line, &event); err != nil {
		return NoProgress
	}
	delta := event.Event.Delta
	switch {
	case event.Subtype == "api_retry":
		answer.LastError = fmt.Sprintf("the API answered with status %d", event.Status)
		return Failing
	case delta.Text != "" || delta.Thinking != "":
		return Streaming
	case event.Type == "result" && event.IsError:
		answer.LastError = event.Result
	case event.Type == "result":
		answer.Text = event.Result
		answer.Done = true
		answer.Usage = event.Usage
		answer.Usage.CostUSD = event.Cost
	}
	return Advancing
}
