package harness

import (
	"path/filepath"
)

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
