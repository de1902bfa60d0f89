package harness

import (
	"context"
	"path/filepath"

	"github.com/parley/parley/internal/sys/config"
)

func setUpCopilot(options SetupOptions, events []Event) Plan {
	home := options.Account.copilotHome()
	hooks := object{}
	for _, event := range events {
		hooks[event.Name] = []object{{"type": "command", "bash": options.hookCommand("copilot", event), "timeoutSec": 10}}
	}
	plan := Plan{
		Files:  []File{jsonFile(filepath.Join(home, "hooks", "parley.json"), object{"version": 1, "hooks": hooks})},
		Skills: filepath.Join(home, "skills"),
		Steps:  []string{restartStep},
		Check:  func(_ context.Context, session Session) []Obstacle { return checkCopilot(home, session) },
	}
	// Only its sandbox can deny a path, and the rule does not turn that on.
	settings := filepath.Join(home, "settings.json")
	plan.Entries = []Entry{{Path: settings, At: []string{"sandbox", "userPolicy", "filesystem", "deniedPaths"}, Value: config.NotifyDir()}}
	if options.MCP {
		server := options.mcpServer()
		server["type"] = "local"
		server["tools"] = []string{"*"}
		plan.Entries = append(plan.Entries, mcpServerEntry(filepath.Join(home, "mcp-config.json"), "mcpServers", server))
	}
	return plan
}
