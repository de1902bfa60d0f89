package harness

import (
	"path/filepath"

	"github.com/parley/parley/internal/sys/config"
)

func setUpCursor(site Site, events []Event) Plan {
	home := filepath.Join(config.Home(), ".cursor")
	hooks := filepath.Join(home, "hooks.json")
	plan := Plan{
		Skills:  filepath.Join(home, "skills"),
		Entries: []Entry{{Path: hooks, At: []string{"version"}, Member: true, Value: 1}},
	}
	for _, event := range events {
		at := []string{"hooks", event.Name}
		plan.Entries = append(plan.Entries, Entry{Path: hooks, At: at, Value: object{"command": site.bracedHookCommand("cursor", event)}})
		plan.Outdated = append(plan.Outdated, Entry{Path: hooks, At: at, Value: object{"command": site.hookCommand("cursor", event)}})
	}
	if site.MCP {
		plan.Entries = append(plan.Entries, mcpServerEntry(filepath.Join(home, "mcp.json"), "mcpServers", site.mcpServer()))
	}
	return plan
}
