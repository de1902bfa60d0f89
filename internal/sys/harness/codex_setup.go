package harness

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
)

const codexTrustStep = `start codex, and trust parley's hooks at "Hooks need review"; until then they do not run`

func setUpCodex(site Site, events []Event) Plan {
	home := site.Account.codexHome()
	settings := filepath.Join(home, "config.toml")
	var rules strings.Builder
	for _, verb := range Preapproved() {
		fmt.Fprintf(&rules, "prefix_rule(pattern=[\"parley\", \"%s\"], decision=\"allow\")\n", strings.ReplaceAll(verb, " ", `", "`))
	}
	plan := Plan{
		Files:  []File{{filepath.Join(home, "rules", "parley.rules"), rules.String()}},
		Skills: filepath.Join(home, "skills"),
		Steps:  []string{codexTrustStep},
		Check:  func(ctx context.Context, session Session) []Obstacle { return checkCodex(ctx, site, events, session) },
		UsesLoginShell: func(ctx context.Context, session Session) bool {
			settings, err := newCodexQuery(home, session).sandbox(ctx)
			return err != nil || !settings.noLoginShell
		},
	}
	// Codex trusts a hook by its place in the list, so these go on the end, and leave
	// an empty group behind if the user's come after them.
	for _, event := range events {
		plan.Entries = append(plan.Entries, Entry{
			Path: filepath.Join(home, "hooks.json"), At: []string{"hooks", event.Name}, Value: hookGroup(site.hookCommand("codex", event), 3),
			Placeholder: object{"matcher": "removed", "hooks": []object{}},
		})
	}
	// The rules cover only plain commands. A pipe or a here-document stays inside.
	if site.HubDir != "" {
		plan.Entries = append(plan.Entries, Entry{Path: settings, At: []string{"sandbox_workspace_write", "writable_roots"}, Value: site.HubDir})
		openHubToCodexProfile(&plan, settings, site.HubDir)
	}
	if site.MCP {
		server := site.server()
		server["default_tools_approval_mode"] = "approve"
		server["env_vars"] = []string{"PARLEY_HUB", "PARLEY_OWNER", "PARLEY_TERMINAL_ID", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "PGPASSFILE"}
		plan.Entries = append(plan.Entries, Entry{Path: settings, At: []string{"mcp_servers", "parley"}, Member: true, Value: server})
	}
	return plan
}

// openHubToCodexProfile adds the hub to the permission profile in force, which ignores
// the writable roots. Only a profile of the user's own can be added to.
func openHubToCodexProfile(plan *Plan, settings, hubDir string) {
	var system codexSettings
	var user codexSettings
	// init reports a user's file that does not parse, and Codex the system's.
	_ = readSettings("/etc/codex/config.toml", &system)
	_ = readSettings(settings, &user)
	name := user.Permissions
	if name == "" && user.Mode == "" {
		name = system.Permissions
	}
	switch {
	case name == "", name == ":danger-full-access":
	case user.Profiles[name] != nil:
		plan.Entries = append(plan.Entries, Entry{Path: settings, At: []string{"permissions", name, "filesystem", hubDir}, Member: true, Value: "write"})
	default:
		plan.Steps = append(plan.Steps, "so that a piped parley report is delivered, "+codexHubProfileStep(name, hubDir))
	}
}

// codexHubProfileStep says how to let a permission profile write the hub.
func codexHubProfileStep(profile, hubDir string) string {
	if isBuiltInCodexProfile(profile) {
		return fmt.Sprintf(`in Codex's config.toml set default_permissions = "mine" and permissions.mine.extends = %q, and run parley init again`, profile)
	}
	return fmt.Sprintf(`put %q = "write" under [permissions.%s.filesystem] in Codex's settings`, hubDir, profile)
}

func codexWritable(dirs []string) (args []string) {
	for _, dir := range dirs {
		args = append(args, "--add-dir", dir)
	}
	return args
}
