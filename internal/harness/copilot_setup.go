package harness

import (
	"path/filepath"
)

func copilotHome() string { return homeOf("COPILOT_HOME", ".copilot") }

func setUpCopilot(site Site, events []Event) Plan {
	hooks := object{}
	for _, event := range events {
		hooks[event.Name] = []object{{"type": "command", "bash": site.hookCommand("copilot", event), "timeoutSec": 10}}
	}
	plan := Plan{
		Files:  []File{jsonFile(filepath.Join(copilotHome(), "hooks", "parley.json"), object{"version": 1, "hooks": hooks})},
		Skills: filepath.Join(copilotHome(), "skills"),
		Steps:  []string{"restart any session that is running; one that you start yourself asks before it first runs parley"},
	}
	if site.MCP {
		server := site.server()
		server["type"], server["tools"] = "local", []string{"*"}
		plan.Entries = []Entry{{Path: filepath.Join(copilotHome(), "mcp-config.json"), At: []string{"mcpServers", "parley"}, Member: true, Value: server}}
	}
	return plan
}
