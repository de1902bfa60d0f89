package harness

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/parley/parley/internal/config"
	"github.com/parley/parley/internal/text"
)

func opencodeHeadless() Headless {
	return Headless{Plan: planOpenCodeJob, Read: readOpenCodeLine}
}

func planOpenCodeJob(job Job) (Command, error) {
	// An agent's own permissions outrank the user's, and its plan agent may use
	// the shell, so the job gets an agent of its own. The last rule that matches wins.
	var rules any = json.RawMessage(`{"*":"deny","read":{"*":"allow","*.env":"deny","*.env.*":"deny"},"grep":"allow","glob":"allow","list":"allow"}`)
	if job.Write {
		var err error
		if rules, err = openCodeDenials(job.Dir); err != nil {
			return Command{}, err
		}
	}
	agent := object{"mode": "primary", "permission": rules}
	servers := object{}
	paths := []string{os.Getenv("OPENCODE_CONFIG"), filepath.Join(opencodeHome(), "config.json")}
	for _, dir := range []string{opencodeHome(), homeOf("OPENCODE_CONFIG_DIR", ".opencode")} {
		paths = append(paths, filepath.Join(dir, "opencode.json"), filepath.Join(dir, "opencode.jsonc"))
	}
	for _, path := range paths {
		var settings struct{ MCP object }
		if err := readSettings(path, &settings); err != nil {
			return Command{}, err
		}
		for name := range settings.MCP {
			servers[name] = object{"enabled": false}
		}
	}
	return Command{
		Argv: slices.Concat([]string{"opencode", "run", "--pure", "--format", "json", "--agent", "parley", "--title", "parley"},
			option("-m", job.Model), option("--variant", job.Effort)),
		Env: []string{
			"OPENCODE_DB=" + filepath.Join(job.Scratch, "sessions.db"), "OPENCODE_DISABLE_PROJECT_CONFIG=1",
			"OPENCODE_CONFIG_CONTENT=" + text.JSON(object{
				"agent": object{"parley": agent}, "mcp": servers, "snapshot": false, "share": "disabled", "lsp": false, "formatter": false,
			}),
		},
	}, nil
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

func readOpenCodeLine(line []byte, a *Answer) bool {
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
		return false
	}
	switch e.Type {
	case "text":
		a.Text = e.Part.Text
	case "error":
		a.Trouble, a.Done = cmp.Or(e.Error.Data.Message, e.Error.Name), false
	case "step_finish":
		a.Done = e.Part.Reason == "stop"
		a.Usage = Usage{a.Usage.InputTokens + e.Part.Tokens.Input, a.Usage.OutputTokens + e.Part.Tokens.Output, a.Usage.CostUSD + e.Part.Cost}
	}
	return true
}
