package harness

import (
	"context"
	"path/filepath"
)

func setUpClaude(site Site, events []Event) Plan {
	home := site.Account.claudeHome()
	plan := Plan{Skills: filepath.Join(home, "skills"), Steps: []string{"restart any session that is running"}}
	add := func(value any, at ...string) {
		plan.Entries = append(plan.Entries, Entry{Path: filepath.Join(home, "settings.json"), At: at, Value: value})
	}
	plan.Check = func(_ context.Context, session Session) []Obstacle { return checkClaude(home, session) }
	// Cursor runs these hooks too.
	for _, event := range events {
		add(hookGroup(site.bracedHookCommand("claude", event), 10), "hooks", event.Name)
		plan.Outdated = append(plan.Outdated, Entry{
			Path: filepath.Join(home, "settings.json"), At: []string{"hooks", event.Name}, Value: hookGroup(site.hookCommand("claude", event), 10),
		})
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
			Path: filepath.Join(site.Account.dir("CLAUDE_CONFIG_DIR", ""), ".claude.json"), At: []string{"mcpServers", "parley"}, Member: true, Value: site.server(),
		})
	}
	return plan
}
