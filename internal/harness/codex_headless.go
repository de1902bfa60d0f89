package harness

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/parley/parley/internal/config"
)

func codexHeadless() Headless {
	return Headless{Plan: planCodexJob, Read: readCodexLine}
}

func planCodexJob(job Job) (Command, error) {
	powers := []string{"-s", "read-only", "--ignore-rules"} // An allow rule would override the sandbox.
	if job.Write {
		powers = append([]string{"-s", "workspace-write"}, codexWritable(job.Writable)...)
	}
	// Ignoring the user's settings would drop their provider too, so their MCP servers
	// are turned off by name.
	servers := map[string]any{}
	for _, dir := range []string{codexHome(), filepath.Join(config.Workspace(job.Dir), ".codex")} {
		var settings struct {
			Servers map[string]map[string]any `toml:"mcp_servers"`
		}
		if err := readSettings(filepath.Join(dir, "config.toml"), &settings); err != nil {
			return Command{}, err
		}
		for name, server := range settings.Servers {
			// An entry has to be whole even where Codex does not load the file.
			servers[name] = object{"enabled": false, "command": "false"}
			if server["url"] != nil {
				servers[name] = object{"enabled": false, "url": "http://localhost"}
			}
		}
	}
	var off strings.Builder
	if err := toml.NewEncoder(&off).SetTablesInline(true).Encode(object{"mcp_servers": servers}); err != nil {
		return Command{}, err
	}
	return Command{Argv: slices.Concat([]string{
		"codex", "exec", "--json", "--disable", "hooks", "--ephemeral", "--skip-git-repo-check",
		"-c", `approval_policy="never"`, "-c", "notify=[]", "-c", "features.plugins=false", "-c", "features.apps=false",
		"-c", strings.TrimSpace(off.String()),
	}, powers, codexTuning(job.Tuning), []string{"-"})}, nil
}

func readCodexLine(line []byte, a *Answer) bool {
	var e struct {
		Type, Message string
		Item          struct{ Type, Text string }
		Error         problem
		Usage         Usage
	}
	switch {
	case json.Unmarshal(line, &e) != nil:
		return false
	case e.Type == "error", e.Type == "turn.failed":
		a.Trouble = cmp.Or(e.Error.Message, e.Message)
		return false
	case e.Item.Type == "agent_message":
		a.Text = e.Item.Text
	case e.Type == "turn.completed":
		a.Done, a.Usage = true, e.Usage
	}
	return true
}
