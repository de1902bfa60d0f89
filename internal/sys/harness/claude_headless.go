package harness

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

func claudeHeadless() Headless {
	return Headless{Plan: planClaudeJob, Read: readClaudeLine, Mentions: true}
}

func planClaudeJob(job Job) (Command, error) {
	// A permission mode alone yields to the user's allow rules; a tool list does not.
	powers := []string{"--tools", "Read,Grep,Glob", "--permission-mode", "dontAsk"}
	if job.Write {
		powers = []string{"--permission-mode", "acceptEdits"}
	}
	// Safe mode starts no MCP server, but it leaves managed settings in force.
	denied := slices.Concat(job.Denied, []string{"mcp__*"})
	powers = slices.Concat(powers, option("--tools=", strings.Join(job.Tools, ",")), []string{"--disallowedTools=" + strings.Join(denied, ",")})
	if !claudeMCPIsManaged() {
		powers = append(powers, "--strict-mcp-config")
	}
	if job.Confined {
		powers = append(powers, "--settings", `{"permissions":{"blockReadsOutsideWorkingDirectories":true}}`)
	}
	return Command{
		Argv: slices.Concat([]string{
			"claude", "-p", "--safe-mode", "--no-session-persistence",
			"--output-format", "stream-json", "--verbose", "--include-partial-messages",
		}, powers, option("--model", job.Model), option("--effort", job.Effort)),
		Env: []string{"CLAUDE_CODE_MAX_RETRIES=2"}, // and not three silent minutes
	}, nil
}

func readClaudeLine(line []byte, a *Answer) Progress {
	var e struct {
		Type, Subtype, Result string
		IsError               bool    `json:"is_error"`
		Status                int     `json:"error_status"`
		Cost                  float64 `json:"total_cost_usd"`
		Usage                 Usage
		Event                 struct {
			Delta struct{ Text, Thinking string }
		}
	}
	switch {
	case json.Unmarshal(line, &e) != nil:
		return NoProgress
	case e.Subtype == "api_retry":
		a.Trouble = fmt.Sprintf("the API answered with status %d", e.Status)
		return Failing
	case e.Event.Delta.Text != "", e.Event.Delta.Thinking != "":
		return Streaming
	case e.Type == "result" && e.IsError:
		a.Trouble = e.Result
	case e.Type == "result":
		a.Text, a.Done, a.Usage = e.Result, true, e.Usage
		a.Usage.CostUSD = e.Cost
	}
	return Advancing
}
