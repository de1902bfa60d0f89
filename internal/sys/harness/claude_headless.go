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

// claudeEvent is a line of a headless call's output.
type claudeEvent struct {
	Type, Subtype, Result string
	IsError               bool `json:"is_error"`
	// RetryStatus is that of a request which will be repeated, and FinalStatus that of one which ended the call.
	RetryStatus int         `json:"error_status"`
	FinalStatus int         `json:"api_error_status"`
	Quota       claudeQuota `json:"rate_limit_info"`
	Cost        float64     `json:"total_cost_usd"`
	// Usage leaves out subagents and compaction, and ModelUsage does not.
	Usage      claudeTokens
	ModelUsage map[string]struct{ InputTokens, CacheCreationInputTokens, CacheReadInputTokens, OutputTokens int64 }
	Message    json.RawMessage
	Denials    []struct {
		Tool  string          `json:"tool_name"`
		Input json.RawMessage `json:"tool_input"`
	} `json:"permission_denials"`
	Event struct {
		Type    string
		Message claudeMessage
		Usage   claudeTokens
		Delta   struct{ Text, Thinking string }
	}
}

// total is the usage that a result gives.
func (e claudeEvent) total() Usage {
	total := Usage{CostUSD: e.Cost}
	if len(e.ModelUsage) == 0 {
		return total.Plus(e.Usage.usage())
	}
	for _, m := range e.ModelUsage {
		tokens := claudeTokens{
			Input: m.InputTokens, CacheWrite: m.CacheCreationInputTokens, CacheRead: m.CacheReadInputTokens, Output: m.OutputTokens,
		}
		total = total.Plus(tokens.usage())
	}
	return total
}

func readClaudeLine(line []byte, answer *Answer) Progress {
	var event claudeEvent
	if err := json.Unmarshal(line, &event); err != nil {
		return NoProgress
	}
	piece := event.Event
	switch {
	case event.Subtype == "api_retry":
		answer.LastError = fmt.Sprintf("the API answered with status %d", event.RetryStatus)
		answer.Limit = Limit{Hit: event.RetryStatus == statusTooManyRequests}
		return Failing
	case event.Quota.Status == "rejected": // Paid usage may take over, so this alone is no refusal.
		answer.Limit.ResetsAt = unixTime(event.Quota.ResetsAt)
	case piece.Type == "message_start":
		answer.Limit = Limit{}
		answer.streaming = piece.Message.ID
		answer.count(Message{ID: piece.Message.ID, Usage: piece.Message.Usage.usage()})
	case piece.Type == "message_delta":
		answer.count(Message{ID: answer.streaming, Usage: piece.Usage.usage()})
	case piece.Delta.Text != "" || piece.Delta.Thinking != "":
		return Streaming
	case event.Type == "assistant": // A subagent's messages come only whole.
		var message claudeMessage
		if err := json.Unmarshal(event.Message, &message); err == nil {
			answer.count(Message{ID: message.ID, Usage: message.Usage.usage()})
		}
	case event.Type == "result":
		answer.Usage = answer.Usage.Plus(event.total().Growth(answer.Usage))
		for _, denial := range event.Denials {
			answer.deny(describeCall(denial.Tool, denial.Input))
		}
		if event.IsError {
			answer.LastError = event.Result
			answer.Limit.Hit = event.FinalStatus == statusTooManyRequests
			break
		}
		answer.Text = event.Result
		answer.Done = true
	}
	return Advancing
}
