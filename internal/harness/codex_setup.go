package harness

import (
	"fmt"
	"path/filepath"
	"strings"
)

func codexHome() string { return homeOf("CODEX_HOME", ".codex") }

func setUpCodex(site Site, events []Event) Plan {
	settings := filepath.Join(codexHome(), "config.toml")
	var rules strings.Builder
	for _, verb := range Preapproved() {
		fmt.Fprintf(&rules, "prefix_rule(pattern=[\"parley\", \"%s\"], decision=\"allow\")\n", strings.ReplaceAll(verb, " ", `", "`))
	}
	plan := Plan{
		Files:  []File{{filepath.Join(codexHome(), "rules", "parley.rules"), rules.String()}},
		Skills: filepath.Join(codexHome(), "skills"),
		Steps:  []string{`start codex, and trust parley's hooks at "Hooks need review"; until then they do not run`},
	}
	// Codex trusts a hook by its place in the list, so these go on the end.
	for _, event := range events {
		plan.Entries = append(plan.Entries, Entry{
			Path: filepath.Join(codexHome(), "hooks.json"), At: []string{"hooks", event.Name}, Value: site.hookGroup("codex", event, 3),
		})
	}
	// The rules cover only plain commands. A pipe or a here-document stays inside.
	if site.HubDir != "" {
		plan.Entries = append(plan.Entries, Entry{Path: settings, At: []string{"sandbox_workspace_write", "writable_roots"}, Value: site.HubDir})
	}
	if site.MCP {
		server := site.server()
		server["default_tools_approval_mode"] = "approve"
		server["env_vars"] = []string{"PARLEY_HUB", "PARLEY_OWNER", "PARLEY_TERMINAL_ID", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "PGPASSFILE"}
		plan.Entries = append(plan.Entries, Entry{Path: settings, At: []string{"mcp_servers", "parley"}, Member: true, Value: server})
	}
	return plan
}

func codexWritable(dirs []string) (args []string) {
	for _, dir := range dirs {
		args = append(args, "--add-dir", dir)
	}
	return args
}
