package harness

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/text"
)

func openCodeHeadless() Headless {
	return Headless{Plan: planOpenCodeJob, Read: readOpenCodeLine, ReadLog: readOpenCodeLog, Denials: openCodeReadDenials}
}

// openCodeReadOnly are an agent's permissions. The last rule that matches wins.
const openCodeReadOnly = `{"*":"deny","read":{"*":"allow","*.env":"deny","*.env.*":"deny"},"grep":"allow","glob":"allow","list":"allow"}`

func planOpenCodeJob(job Job) (Command, error) {
	sessions := filepath.Join(job.Scratch, "sessions.db")
	loggedIn, err := hasOpenCodeLogin(openCodeDatabase())
	if err != nil {
		return Command{}, err
	}
	var servers []string
	if loggedIn {
		servers, err = borrowOpenCodeLogin(job, sessions)
	} else {
		servers, err = openCodeServers(job, sessions)
	}
	if err != nil {
		return Command{}, err
	}
	// An agent's own permissions outrank the user's, and OpenCode's plan agent may use
	// the shell, so the job gets an agent of its own.
	var rules any = json.RawMessage(openCodeReadOnly)
	if job.Write {
		denied, err := openCodeDenials(job.Dir)
		if err != nil {
			return Command{}, err
		}
		// The job runs without parley's plugin, which would refuse these calls.
		denyOpenCodeTool(denied, "external_directory", config.NotifyDir()+"/*")
		denyOpenCodeTool(denied, "bash", "*"+notifyDirMention()+"*")
		// Managed settings can turn a server on again, but not its tools.
		for _, name := range servers {
			denied[mcpToolPrefix(name)+"_*"] = "deny"
		}
		// When the console does not answer, OpenCode lists the servers without it, and
		// says nothing. Every MCP tool is named SERVER_TOOL.
		if loggedIn {
			denied["*_*"] = "deny"
		}
		rules = denied
	}
	settings, err := openCodeJobSettings(rules, servers)
	if err != nil {
		return Command{}, err
	}
	argv := []string{
		"opencode", "run", "--pure", "--format", "json", "--agent", "parley", "--title", "parley",
		"--print-logs", "--log-level", "ERROR",
	}
	command := Command{
		Argv: slices.Concat(argv, optionalFlag("-m", job.Model), optionalFlag("--variant", job.Effort)),
		Env:  []string{"OPENCODE_DB=" + sessions, "OPENCODE_DISABLE_PROJECT_CONFIG=1", "OPENCODE_CONFIG_CONTENT=" + text.JSON(settings)},
	}
	if !job.Write { // It would send ~/.claude/CLAUDE.md, which was written for another vendor.
		command.Env = append(command.Env, "OPENCODE_DISABLE_CLAUDE_CODE=1")
	}
	return command, nil
}

// borrowOpenCodeLogin puts the user's console login in the job's database, and names the
// MCP servers. It asks with the user's own database, so that a token that is about to
// expire is renewed there.
func borrowOpenCodeLogin(job Job, sessions string) (servers []string, err error) {
	own := openCodeDatabase()
	unlock, err := lockOpenCodeLogin(job.Context, own)
	if err != nil {
		return nil, fmt.Errorf("waiting for OpenCode's login in %s: %w", own, err)
	}
	defer unlock()
	servers, err = openCodeServers(job, own)
	if err != nil {
		return nil, err
	}
	if err := copyOpenCodeLogin(own, sessions); err != nil {
		return nil, fmt.Errorf("copying OpenCode's login from %s: %w", own, err)
	}
	return servers, nil
}

// openCodeServers names the MCP servers of every layer of settings, the console's and the
// system's included.
func openCodeServers(job Job, database string) ([]string, error) {
	printed, err := job.Query(Command{
		Argv: []string{"opencode", "debug", "config", "--pure"},
		Dir:  job.Scratch,
		Env:  []string{"OPENCODE_DISABLE_PROJECT_CONFIG=1", "OPENCODE_DB=" + database},
	})
	if err != nil {
		return nil, err
	}
	var settings struct{ MCP object }
	if err := json.Unmarshal(printed, &settings); err != nil {
		return nil, fmt.Errorf("cannot tell which MCP servers OpenCode would start: %w", err)
	}
	return slices.Collect(maps.Keys(settings.MCP)), nil
}

// openCodeJobSettings adds the job's settings to any that the user has in
// OPENCODE_CONFIG_CONTENT, because those may name the user's provider.
func openCodeJobSettings(rules any, servers []string) (object, error) {
	var userSettings object
	if content := os.Getenv("OPENCODE_CONFIG_CONTENT"); content != "" {
		if err := unmarshalJSONWithComments([]byte(content), &userSettings); err != nil {
			return nil, fmt.Errorf("OPENCODE_CONFIG_CONTENT: %w", err)
		}
	}
	disabledServers := object{}
	for _, name := range servers {
		disabledServers[name] = object{"enabled": false}
	}
	settings := object{}
	maps.Copy(settings, userSettings)
	maps.Copy(settings, object{
		"agent":     object{"parley": object{"mode": "primary", "permission": rules}},
		"mcp":       disabledServers,
		"snapshot":  false,
		"share":     "disabled",
		"lsp":       false,
		"formatter": false,
	})
	return settings, nil
}

func readOpenCodeLine(line []byte, answer *Answer) Progress {
	var event struct {
		Type string
		Part struct {
			Text, Reason, Tool string
			State              struct {
				Input json.RawMessage
				Error string
			}
			openCodeCost
		}
		Error openCodeError
	}
	if err := json.Unmarshal(line, &event); err != nil {
		return NoProgress
	}
	switch event.Type {
	case "step_start":
		answer.Limit = Limit{}
	case "text":
		answer.Text = event.Part.Text
	case "tool_use":
		state := event.Part.State
		if hasAnyPrefix(state.Error, "The user rejected permission", "The user has specified a rule") {
			answer.deny(describeCall(event.Part.Tool, state.Input))
		}
	case "error":
		answer.LastError = cmp.Or(event.Error.Data.Message, event.Error.Name)
		answer.Limit = event.Error.limit(time.Now())
		answer.Done = false
		return Failing
	case "step_finish":
		answer.Done = event.Part.Reason == "stop"
		answer.Usage = answer.Usage.Plus(event.Part.usage())
	}
	return Advancing
}
