package harness

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
)

const codexTrustStep = `start codex, and trust parley's hooks at "Hooks need review"; until then they do not run`

func setUpCodex(options SetupOptions, events []Event) Plan {
	const hookTimeoutSeconds = 3
	home := options.Account.codexHome()
	settingsFile := filepath.Join(home, "config.toml")
	plan := Plan{
		Files:  []File{{Path: filepath.Join(home, "rules", "parley.rules"), Content: codexRules()}},
		Skills: filepath.Join(home, "skills"),
		Steps:  []string{codexTrustStep},
		Check: func(ctx context.Context, session Session) []Obstacle {
			return checkCodex(ctx, options, events, session)
		},
		UsesLoginShell: func(ctx context.Context, session Session) bool {
			settings, err := newCodexQuery(home, session).sandbox(ctx)
			return err != nil || !settings.noLoginShell
		},
	}
	// Codex trusts a hook by its position in the list. So parley's hooks go on the end, and
	// removing one leaves an empty group behind if the user's hooks come after it.
	for _, event := range events {
		plan.Entries = append(plan.Entries, Entry{
			Path:        filepath.Join(home, "hooks.json"),
			At:          []string{"hooks", event.Name},
			Value:       hookGroup(options.hookCommand("codex", event), hookTimeoutSeconds),
			Placeholder: object{"matcher": "removed", "hooks": []object{}},
		})
	}
	// The rules cover only plain commands. One with a pipe or a here-document stays in the sandbox.
	if options.HubDir != "" {
		writableRoots := []string{"sandbox_workspace_write", "writable_roots"}
		plan.Entries = append(plan.Entries, Entry{Path: settingsFile, At: writableRoots, Value: options.HubDir})
		openHubToCodexProfile(&plan, settingsFile, options.HubDir)
	}
	if options.MCP {
		server := options.mcpServer()
		server["default_tools_approval_mode"] = "approve"
		server["env_vars"] = []string{
			"PARLEY_HUB", "PARLEY_OWNER", "PARLEY_TERMINAL_ID", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "PGPASSFILE",
		}
		plan.Entries = append(plan.Entries, mcpServerEntry(settingsFile, "mcp_servers", server))
	}
	return plan
}

// codexRules returns a rules file that allows the pre-approved commands.
func codexRules() string {
	var rules strings.Builder
	for _, subcommand := range AllowedPrefixes() {
		words := strings.ReplaceAll(subcommand, " ", `", "`)
		fmt.Fprintf(&rules, `prefix_rule(pattern=["parley", "%s"], decision="allow")`+"\n", words)
	}
	return rules.String()
}

// openHubToCodexProfile adds the hub to the permission profile in force, because a profile
// ignores the writable roots. init can add only to a profile that the user's file defines.
func openHubToCodexProfile(plan *Plan, settingsFile, hubDir string) {
	var system codexSettings
	var user codexSettings
	_ = readSettings("/etc/codex/config.toml", &system) // Codex reports this file if it does not parse.
	_ = readSettings(settingsFile, &user)               // init reports this one.
	name := user.Permissions
	if name == "" && user.Mode == "" {
		name = system.Permissions
	}
	if name == "" || name == ":danger-full-access" {
		return
	}
	if user.Profiles[name] == nil {
		plan.Steps = append(plan.Steps, "so that a piped parley report is delivered, "+codexHubProfileStep(name, hubDir))
		return
	}
	rule := []string{"permissions", name, "filesystem", hubDir}
	plan.Entries = append(plan.Entries, Entry{Path: settingsFile, At: rule, Member: true, Value: "write"})
}

// codexHubProfileStep says how to let a permission profile write the hub.
func codexHubProfileStep(profile, hubDir string) string {
	if isBuiltInCodexProfile(profile) {
		return fmt.Sprintf(`in Codex's config.toml set default_permissions = "mine" and permissions.mine.extends = %q, `+
			"and run parley init again", profile)
	}
	return fmt.Sprintf(`put %q = "write" under [permissions.%s.filesystem] in Codex's settings`, hubDir, profile)
}
