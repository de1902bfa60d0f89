package harness

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/parley/parley/internal/sys/config"
)

func setUpClaude(options SetupOptions, events []Event) Plan {
	const hookTimeoutSeconds = 10
	const dialogTimeoutSeconds = 7 * 24 * 60 * 60
	home := options.Account.claudeHome()
	entry := func(value any, at ...string) Entry {
		return Entry{Path: filepath.Join(home, "settings.json"), At: at, Value: value}
	}
	plan := Plan{
		Skills: filepath.Join(home, "skills"),
		Steps:  []string{restartStep},
		Check:  func(_ context.Context, session Session) []Obstacle { return checkClaude(home, session) },
	}
	for _, event := range events {
		if event.Moment == Deny {
			group := claudeUnitCommandGroup(options.bracedHookCommand("claude", event), hookTimeoutSeconds)
			plan.Entries = append(plan.Entries, entry(group, "hooks", event.Name))
			continue
		}
		// The command has braces because Cursor runs these hooks too.
		current := hookGroup(options.bracedHookCommand("claude", event), hookTimeoutSeconds)
		outdated := hookGroup(options.hookCommand("claude", event), hookTimeoutSeconds)
		if event.Moment == Blocked {
			plan.Outdated = append(plan.Outdated, entry(current, "hooks", event.Name))
			current = hookGroup(options.bracedHookCommand("claude", event, "--wait"), dialogTimeoutSeconds)
		}
		plan.Entries = append(plan.Entries, entry(current, "hooks", event.Name))
		plan.Outdated = append(plan.Outdated, entry(outdated, "hooks", event.Name))
	}
	for _, subcommand := range AllowedPrefixes() {
		rule := "Bash(parley " + subcommand + ":*)"
		if strings.Contains(subcommand, "--") { // Help needs no arguments.
			rule = "Bash(parley " + subcommand + ")"
		}
		plan.Entries = append(plan.Entries, entry(rule, "permissions", "allow"))
	}
	// Its sandbox enforces this rule on commands too. The second slash makes the path absolute.
	plan.Entries = append(plan.Entries, entry("Read(/"+config.NotifyDir()+"/**)", "permissions", "deny"))
	if options.HubDir != "" {
		plan.Entries = append(plan.Entries, entry(options.HubDir, "sandbox", "filesystem", "allowWrite"))
	}
	if options.MCP {
		serversFile := filepath.Join(options.Account.dir("CLAUDE_CONFIG_DIR", ""), ".claude.json")
		plan.Entries = append(plan.Entries,
			entry("mcp__parley", "permissions", "allow"),
			mcpServerEntry(serversFile, "mcpServers", options.mcpServer()))
	}
	return plan
}

// claudeUnitCommandGroup is an entry whose hook runs only for a shell command that may be
// `parley unit`, so that other tool calls start no process. Claude Code also runs it for a
// command that it cannot analyse, such as a loop or a substitution.
func claudeUnitCommandGroup(command string, timeoutSeconds int) object {
	hook := object{"type": "command", "if": "Bash(*parley*unit *)", "command": command, "timeout": timeoutSeconds}
	return object{"matcher": "Bash", "hooks": []object{hook}}
}
