package harness

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/text"
)

func checkCodex(ctx context.Context, site Site, events []Event, session Session) []Obstacle {
	if _, err := exec.LookPath("codex"); err != nil {
		return nil
	}
	query := newCodexQuery(site.Account.codexHome(), session)
	return append(checkCodexHooks(ctx, query, site, events, session), checkCodexSandbox(ctx, query, site)...)
}

// tryCodexEnvironment finds whether parley, in the environment that Codex gives to
// commands, is still this program and still chooses the same hub.
func tryCodexEnvironment(ctx context.Context, query codexQuery, site Site) (*Obstacle, error) {
	found, err := query.sandboxed(ctx, `if test "$(command -v parley)" -ef "$1"; then echo yes; fi`, site.Program)
	if err != nil {
		return nil, err
	}
	onUsersPath, _ := exec.LookPath("parley")
	if found != "yes" && onUsersPath == site.Program { // If not even the user's PATH has it, doctor says that.
		return &Obstacle{
			Detail: "its commands do not find this parley",
			Fix:    "keep " + filepath.Dir(site.Program) + " on the PATH under [shell_environment_policy] in Codex's settings, and readable in its sandbox",
		}, nil
	}
	outside := exec.CommandContext(ctx, site.Program, "doctor", "--hub-id")
	outside.Dir = query.dir
	outside.Env = query.env
	wanted, err := outside.Output()
	if err != nil {
		return nil, err
	}
	chosen, err := query.sandboxed(ctx, `"$1" doctor --hub-id`, site.Program)
	if err != nil {
		return nil, err
	}
	if chosen == strings.TrimSpace(string(wanted)) {
		return nil, nil
	}
	return &Obstacle{
		Detail: "its commands use another hub, so their reports are lost",
		Fix:    "under [shell_environment_policy] in Codex's settings, inherit or set PARLEY_HUB, XDG_STATE_HOME and XDG_CONFIG_HOME as your shell has them",
	}, nil
}

type codexHook struct {
	Command     string
	Enabled     bool
	TrustStatus string
}

func checkCodexHooks(ctx context.Context, query codexQuery, site Site, events []Event, session Session) (found []Obstacle) {
	if query.profile != "" { // The app server takes none, so it is told the outcome.
		settings, err := query.sandbox(ctx)
		if err != nil {
			return []Obstacle{hooksUnknown(err)}
		}
		if settings.hooks != nil {
			query.overrides = append(slices.Clip(query.overrides), "features.hooks="+text.JSON(*settings.hooks))
		}
	}
	var list struct{ Data []struct{ Hooks []codexHook } }
	if err := query.ask(ctx, codexCall{"hooks/list", object{}, &list}); err != nil {
		return []Obstacle{hooksUnknown(err)}
	}
	var hooks []codexHook
	for _, entry := range list.Data {
		hooks = append(hooks, entry.Hooks...)
	}
	var missing, disabled, untrusted []string
	for _, event := range events {
		command := site.hookCommand("codex", event)
		i := slices.IndexFunc(hooks, func(hook codexHook) bool { return hook.Command == command })
		switch {
		case i < 0:
			missing = append(missing, event.Name)
		case !hooks[i].Enabled:
			disabled = append(disabled, event.Name)
		case hooks[i].TrustStatus != "trusted" && hooks[i].TrustStatus != "managed":
			untrusted = append(untrusted, event.Name)
		}
	}
	if len(missing) > 0 {
		found = append(found, hooksOff("Codex does not load "+strings.Join(missing, ", "),
			"remove hooks = false from [features] in its settings or profile; if it is not there, ask your administrator about allow_managed_hooks_only"))
	}
	if len(disabled) > 0 {
		found = append(found, hooksOff("disabled: "+strings.Join(disabled, ", "), "start codex, and turn them on under /hooks"))
	}
	if len(untrusted) > 0 {
		obstacle := hooksOff("not trusted: "+strings.Join(untrusted, ", "), codexTrustStep)
		obstacle.Minor = slices.Contains(session.Args, "--dangerously-bypass-hook-trust") // Spawned sessions do run them.
		found = append(found, obstacle)
	}
	return found
}

// checkCodexSandbox tries the hub from inside the sandbox. parley's rules let a plain
// command out of it, but not one with a pipe or a here-document.
func checkCodexSandbox(ctx context.Context, query codexQuery, site Site) []Obstacle {
	obstacle, err := tryCodexSandbox(ctx, query, site)
	if err != nil {
		obstacle = &Obstacle{Detail: "cannot tell whether it reaches the hub: " + err.Error(), Fix: "see what is wrong with: codex sandbox -- true"}
	}
	if obstacle == nil {
		return nil
	}
	obstacle.Topic = SandboxTopic
	return []Obstacle{*obstacle}
}

func tryCodexSandbox(ctx context.Context, query codexQuery, site Site) (*Obstacle, error) {
	// From a directory that holds the hub, such as the user's home, any sandbox passes.
	if relative, err := filepath.Rel(query.dir, site.HubDir); err == nil && filepath.IsLocal(relative) {
		empty, err := os.MkdirTemp("", "parley-doctor")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(empty)
		query.dir = empty
	}
	sandbox, err := query.sandbox(ctx)
	if err != nil {
		return nil, err
	}
	if sandbox.permissions == "" {
		// codex sandbox has no -s, and does not take its default from the project's trust.
		query.overrides = append(slices.Clip(query.overrides), "sandbox_mode="+text.JSON(sandbox.modeOnceTrusted()))
	}
	obstacle, err := tryCodexEnvironment(ctx, query, site)
	if err != nil || obstacle != nil {
		return obstacle, err
	}
	if site.HubDir == "" {
		answer, err := query.sandboxed(ctx, `if "$1" unit who >/dev/null 2>&1; then echo yes; fi`, site.Program)
		if err != nil || answer == "yes" {
			return nil, err
		}
		if sandbox.deniesReading() {
			return &Obstacle{
				Detail: "it cannot reach the hub's server, and its deny rules keep every parley command inside",
				Fix:    "allow the network in Codex's permission profile",
			}, nil
		}
		return &Obstacle{
			Detail: "it cannot reach the hub's server, so a piped parley command fails; a plain one works",
			Fix:    "allow the network in Codex's sandbox, or install the MCP server with: parley init --mcp", Minor: true,
		}, nil
	}

	writesHub, err := query.canWrite(ctx, site.HubDir)
	if err != nil || writesHub {
		return nil, err
	}
	if sandbox.deniesReading() {
		return &Obstacle{
			Detail: "it cannot write the hub, and its deny rules keep every parley command inside",
			Fix:    codexHubProfileStep(sandbox.permissions, site.HubDir),
		}, nil
	}
	writesWorkspace, err := query.canWrite(ctx, query.dir)
	if err != nil {
		return nil, err
	}
	if !writesWorkspace {
		return &Obstacle{
			Detail: "it is read-only, so a piped parley command cannot write the hub; a plain one can",
			Fix:    codexHubProfileStep(":read-only", site.HubDir), Minor: true,
		}, nil
	}
	fix := fmt.Sprintf("add %q to sandbox_workspace_write.writable_roots in the project's or the profile's settings, which replace the user's", site.HubDir)
	if sandbox.permissions != "" {
		fix = codexHubProfileStep(sandbox.permissions, site.HubDir)
	}
	return &Obstacle{Detail: "it cannot write the hub, so a piped parley report is not delivered", Fix: fix}, nil
}
