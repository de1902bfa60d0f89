package harness

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/tailscale/hujson"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/text"
)

func opencodeHeadless() Headless {
	return Headless{Plan: planOpenCodeJob, Read: readOpenCodeLine}
}

// openCodeReadOnly are an agent's permissions. The last rule that matches wins.
const openCodeReadOnly = `{"*":"deny","read":{"*":"allow","*.env":"deny","*.env.*":"deny"},"grep":"allow","glob":"allow","list":"allow"}`

func planOpenCodeJob(job Job) (Command, error) {
	sessions := filepath.Join(job.Scratch, "sessions.db")
	loggedIn, err := hasOpenCodeLogin(openCodeDatabase())
	if err != nil {
		return Command{}, err
	}
	prepare := openCodeServers
	if loggedIn {
		prepare = borrowOpenCodeLogin
	}
	servers, err := prepare(job, sessions)
	if err != nil {
		return Command{}, err
	}
	// An agent's own permissions outrank the user's, and its plan agent may use
	// the shell, so the job gets an agent of its own.
	var rules any = json.RawMessage(openCodeReadOnly)
	if job.Write {
		denied, err := openCodeDenials(job.Dir)
		if err != nil {
			return Command{}, err
		}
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
	return Command{
		Argv: slices.Concat([]string{"opencode", "run", "--pure", "--format", "json", "--agent", "parley", "--title", "parley"},
			option("-m", job.Model), option("--variant", job.Effort)),
		Env: []string{"OPENCODE_DB=" + sessions, "OPENCODE_DISABLE_PROJECT_CONFIG=1", "OPENCODE_CONFIG_CONTENT=" + text.JSON(settings)},
	}, nil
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

// openCodeJobSettings adds the job's settings to any that the user has in the same
// variable, which may name their provider.
func openCodeJobSettings(rules any, servers []string) (object, error) {
	var usersOwn object
	if own := os.Getenv("OPENCODE_CONFIG_CONTENT"); own != "" {
		standard, err := hujson.Standardize([]byte(own))
		if err == nil {
			err = json.Unmarshal(standard, &usersOwn)
		}
		if err != nil {
			return nil, fmt.Errorf("OPENCODE_CONFIG_CONTENT: %w", err)
		}
	}
	off := object{}
	for _, name := range servers {
		off[name] = object{"enabled": false}
	}
	settings := object{}
	maps.Copy(settings, usersOwn)
	maps.Copy(settings, object{
		"agent": object{"parley": object{"mode": "primary", "permission": rules}},
		"mcp":   off, "snapshot": false, "share": "disabled", "lsp": false, "formatter": false,
	})
	return settings, nil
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

func readOpenCodeLine(line []byte, a *Answer) Progress {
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
		return NoProgress
	}
	switch e.Type {
	case "text":
		a.Text = e.Part.Text
	case "error":
		a.Trouble = cmp.Or(e.Error.Data.Message, e.Error.Name)
		a.Done = false
		return Failing
	case "step_finish":
		a.Done = e.Part.Reason == "stop"
		a.Usage = Usage{a.Usage.InputTokens + e.Part.Tokens.Input, a.Usage.OutputTokens + e.Part.Tokens.Output, a.Usage.CostUSD + e.Part.Cost}
	}
	return Advancing
}
