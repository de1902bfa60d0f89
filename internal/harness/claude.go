package harness

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/parley/parley/internal/screen"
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
	}
	return Harness{
		Name: "claude", Title: "Claude Code", Program: "claude",
		Install: "npm install -g @anthropic-ai/claude-code", Author: "Claude Code <noreply@anthropic.com>",
		Hooks: Hooks{Events: events, Parse: parseClaudeHook, Say: addContext, Placed: placedInClaude},
		TUI: TUI{
			Start: func(l Launch) []string {
				return slices.Concat([]string{"claude"}, option("--resume=", l.Resume), option("--model", l.Model), option("--effort", l.Effort),
					l.Args, []string{"--", l.Prompt})
			},
			ReadOnly: append([]string{"--tools", "Read,Grep,Glob", "--strict-mcp-config"}, claudeServer...), Restrict: restrictClaude,
			Read: readClaude, Reset: "/clear",
		},
		Headless: Headless{Plan: planClaudeJob, Read: readClaudeLine, Mentions: true},
		// The session's inbox keeps a draft, waits behind a dialog and needs no pane.
		Post: func(to Address, line string) Post {
			return postJSON(to.Channel, object{"type": "user", "message": object{"role": "user", "content": line}})
		},
		Setup: func(site Site) Plan { return setUpClaude(site, events) },
	}
}

func parseClaudeHook(event Event, data []byte) (Call, error) {
	call, p, err := parsePayload(event, data)
	call.Attended = os.Getenv("CLAUDE_CODE_SESSION_ATTENDED") != "0"
	call.Channel = os.Getenv("CLAUDE_CODE_MESSAGING_SOCKET")
	if event.Moment == Prompt && p.PromptID != "" {
		call.Record = p.PromptID + " " + p.Transcript
	}
	if strings.Contains(p.Prompt, "<pasted_content") {
		call.Text = regexp.MustCompile(`</?pasted_content[^>]*>`).ReplaceAllString(call.Text, "")
	}
	// Cursor also runs the hooks in Claude Code's settings.
	if p.Cursor != "" || event.Name == "Notification" && p.Notification != "idle_prompt" {
		call.Moment = Ignored
	}
	return call, err
}

// placedInClaude looks in the transcript, because to a hook a prompt that the model has
// scheduled for itself is like any other. The row is written a moment after the hook.
func placedInClaude(record string) bool {
	id, path, _ := strings.Cut(record, " ")
	for range 20 {
		transcript, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return true
		}
		for line := range bytes.Lines(transcript) {
			var row struct{ PromptID, TurnOrigin string }
			if bytes.Contains(line, []byte(id)) && json.Unmarshal(line, &row) == nil && row.PromptID == id && row.TurnOrigin != "" {
				return row.TurnOrigin != "human"
			}
		}
		time.Sleep(100 * time.Millisecond)
	}
	return false
}

// claudeServer lets a session that may have no shell still read its mail and report.
var claudeServer = []string{"--mcp-config", `{"mcpServers":{"parley":{"command":"parley","args":["mcp"]}}}`, "--allowedTools", "mcp__parley"}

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
	return append([]string{"--agents", text.JSON(object{"parley-role": agent}), "--agent", "parley-role"}, claudeServer...)
}

// claudeSpinner is compiled once, as a screen is read many times a second, and not at start-up.
var claudeSpinner = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[·✢✳✶✻✽*] [^·]*…`) })

func readClaude(s screen.Screen) Sight {
	box, ok := ruledBox(s, "❯")
	if !ok {
		return dialog(s, "Do you want to", "Trust this folder?", "Select login method", "enter to confirm", "esc to cancel")
	}
	// While there is a draft the footer says nothing, and only the spinner is left.
	last := screen.Last(box.above, func(text string) bool { return text != "" && text[0] != ' ' })
	spinning := last >= 0 && claudeSpinner().MatchString(box.above[last].Text)
	return box.sight(spinning || screen.Has(box.below, "esc to interrupt"), !hasTurn(box.above, "❯"))
}

func setUpClaude(site Site, events []Event) Plan {
	home := homeOf("CLAUDE_CONFIG_DIR", ".claude")
	plan := Plan{Skills: filepath.Join(home, "skills"), Steps: []string{"restart any session that is running"}}
	add := func(value any, at ...string) {
		plan.Entries = append(plan.Entries, Entry{Path: filepath.Join(home, "settings.json"), At: at, Value: value})
	}
	for _, event := range events {
		add(site.hookGroup("claude", event, 10), "hooks", event.Name)
	}
	for _, verb := range Preapproved() {
		add("Bash(parley "+verb+":*)", "permissions", "allow")
	}
	if site.HubDir != "" {
		add(site.HubDir, "sandbox", "filesystem", "allowWrite")
	}
	if site.MCP {
		add("mcp__parley", "permissions", "allow")
		plan.Entries = append(plan.Entries, Entry{
			Path: filepath.Join(homeOf("CLAUDE_CONFIG_DIR", ""), ".claude.json"), At: []string{"mcpServers", "parley"}, Member: true, Value: site.server(),
		})
	}
	return plan
}

func planClaudeJob(job Job) (Command, error) {
	// A permission mode alone yields to the user's allow rules; a tool list does not.
	powers := []string{"--tools", "Read,Grep,Glob", "--permission-mode", "dontAsk"}
	if job.Write {
		powers = []string{"--permission-mode", "acceptEdits"}
	}
	powers = slices.Concat(powers, option("--tools=", strings.Join(job.Tools, ",")), option("--disallowedTools=", strings.Join(job.Denied, ",")))
	if job.Confined {
		powers = append(powers, "--settings", `{"permissions":{"blockReadsOutsideWorkingDirectories":true}}`)
	}
	return Command{
		Argv: slices.Concat([]string{
			"claude", "-p", "--safe-mode", "--strict-mcp-config", "--no-session-persistence",
			"--output-format", "stream-json", "--verbose", "--include-partial-messages",
		}, powers, option("--model", job.Model), option("--effort", job.Effort)),
		Env: []string{"CLAUDE_CODE_MAX_RETRIES=2"}, // and not three silent minutes
	}, nil
}

func readClaudeLine(line []byte, a *Answer) bool {
	var e struct {
		Type, Subtype, Result string
		IsError               bool    `json:"is_error"`
		Status                int     `json:"error_status"`
		Cost                  float64 `json:"total_cost_usd"`
		Usage                 Usage
	}
	switch {
	case json.Unmarshal(line, &e) != nil:
		return false
	case e.Subtype == "api_retry":
		a.Trouble = fmt.Sprintf("the API answered with status %d", e.Status)
		return false
	case e.Type == "result" && e.IsError:
		a.Trouble = e.Result
	case e.Type == "result":
		a.Text, a.Done, a.Usage = e.Result, true, e.Usage
		a.Usage.CostUSD = e.Cost
	}
	return true
}
