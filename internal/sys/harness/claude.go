package harness

import (
	"encoding/json"
	"os"
	"slices"

	"github.com/parley/parley/internal/text"
)

func claude() Harness {
	events := []Event{
		{"SessionStart", Start},
		{"UserPromptSubmit", Prompt},
		{"PostToolUse", Tool},
		{"PostToolUseFailure", Tool},
		{"PermissionRequest", Blocked},
		{"Notification", Idle},
		{"Stop", Stop},
		{"StopFailure", Idle},
		{"SessionEnd", End},
		{"PreToolUse", Deny},
	}
	return Harness{
		Name:             "claude",
		Title:            "Claude Code",
		Program:          "claude",
		Install:          "npm install -g @anthropic-ai/claude-code",
		Author:           "Claude Code <noreply@anthropic.com>",
		Tested:           Versions{Oldest: "2.1.310", Newest: "2.1.358"},
		AccountVariables: []string{"CLAUDE_CONFIG_DIR"},
		Hooks:            Hooks{Events: events, Parse: parseClaudeHook, Output: claudeHookOutput, ReadPrompt: readClaudePrompt},
		TUI: TUI{
			Start:         startClaude,
			Restrict:      restrictClaude,
			RequireServer: requireClaudeServer,
			Read:          readClaude,
			Interruption:  Interruption{ByEscape: true, InsertModeHidesTurn: true},
			Reset:         "/clear",
		},
		Headless:    claudeHeadless(),
		Ledger:      claudeLedger(),
		Permissions: claudePermissions(),
		Post:        postToClaude,
		Refuses:     claudeRefuses,
		ReadDenials: claudeReadDenials,
		Setup:       func(options SetupOptions) Plan { return setUpClaude(options, events) },
	}
}

func startClaude(l Launch) []string {
	argv := slices.Concat([]string{"claude"}, optionalFlag("--resume=", l.Resume), claudeTuning(l.Tuning), l.Args)
	return append(argv, "--", l.Prompt)
}

func claudeTuning(t Tuning) []string {
	return slices.Concat(optionalFlag("--model", t.Model), optionalFlag("--effort", t.Effort))
}

func parseClaudeHook(event Event, data []byte) (Call, error) {
	call, p, err := parseCommonPayload(event, data)
	if err != nil {
		return Call{}, err
	}
	call.Attended = os.Getenv("CLAUDE_CODE_SESSION_ATTENDED") != "0"
	call.Channel = claudeChannel(event, p.PermissionMode, p.Dir)
	switch event.Moment {
	case Blocked:
		call.Permission = claudePermission(p)
	case Tool:
		call.Ended = EndedCall{Call: describeClaudeCall(p.Tool, parseToolInput(p.ToolInput)).Call, Ruling: Granted}
	case Stop:
		call.BackgroundTasks = countClaudeBackgroundTasks(data)
	}
	if event.Name == "StopFailure" && p.Error == claudeRateLimit {
		call.Limit = awaitClaudeLimit(call.Transcript)
	}
	call.Text = withoutPasteTags(call.Text)
	isFromCursor := p.CursorVersion != "" // Cursor also runs the hooks in Claude Code's settings.
	isOtherNotification := event.Name == "Notification" && p.Notification != "idle_prompt"
	isAllowedCommand := event.Moment == Deny && (!call.Subagent || !changesIdentity(claudeShellCommand(data)))
	if isFromCursor || isOtherNotification || isAllowedCommand {
		call.Moment = Ignored
	}
	return call, nil
}

// claudeShellCommand is the command in a PreToolUse payload, or empty if it has none.
func claudeShellCommand(data []byte) string {
	var use struct {
		Input struct{ Command string } `json:"tool_input"`
	}
	if err := json.Unmarshal(data, &use); err != nil {
		return ""
	}
	return use.Input.Command
}

func claudeHookOutput(event Event, text string) any {
	if event.Moment != Deny {
		return addContext(event, text)
	}
	return object{"hookSpecificOutput": object{
		"hookEventName":            event.Name,
		"permissionDecision":       "deny",
		"permissionDecisionReason": subagentDenial,
	}}
}

// countClaudeBackgroundTasks counts the shells and subagents that a Stop payload lists as
// unfinished. A list in an unknown shape counts as empty, so that the hook still works.
func countClaudeBackgroundTasks(data []byte) int {
	var stop struct {
		Tasks []struct{ Status string } `json:"background_tasks"`
	}
	if err := json.Unmarshal(data, &stop); err != nil {
		return 0
	}
	count := 0
	for _, task := range stop.Tasks {
		if task.Status == "running" || task.Status == "pending" {
			count++
		}
	}
	return count
}

// restrictClaude runs the session as an agent with these tools, so that they mean
// what they would in a role file of Claude Code's own.
func restrictClaude(allowed, denied []string) []string {
	agent := object{"description": "A role that parley dispatched", "prompt": "Carry out your brief."}
	if allowed != nil {
		agent["tools"] = append(slices.Clip(allowed), "mcp__parley")
	}
	if denied != nil {
		agent["disallowedTools"] = denied
	}
	return append([]string{"--agents", text.JSON(object{"parley-role": agent}), "--agent", "parley-role"}, claudeServerArgs()...)
}
