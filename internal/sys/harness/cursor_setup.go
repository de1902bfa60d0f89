package harness

import (
	"path/filepath"

	"github.com/parley/parley/internal/sys/config"
)

func setUpCursor(options SetupOptions, events []Event) Plan {
	home := filepath.Join(config.Home(), ".cursor")
	hooks := filepath.Join(home, "hooks.json")
	plan := Plan{
		Skills:  filepath.Join(home, "skills"),
		Entries: []Entry{{Path: hooks, At: []string{"version"}, Member: true, Value: 1}},
	}
	for _, event := range events {
		at := []string{"hooks", event.Name}
		plan.Entries = append(plan.Entries, Entry{Path: hooks, At: at, Value: object{"command": options.bracedHookCommand("cursor", event)}})
		plan.Outdated = append(plan.Outdated, Entry{Path: hooks, At: at, Value: object{"command": options.hookCommand("cursor", event)}})
	}
	if options.MCP {
		plan.Entries = append(plan.Entries, mcpServerEntry(filepath.Join(home, "mcp.json"), "mcpServers", options.mcpServer()))
	}
	return plan
}
