package harness

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/parley/parley/internal/sys/files"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/text"
)

// checkCodexSandbox tries the hub from inside the sandbox. parley's rules let a plain
// command run outside the sandbox, but not one with a pipe or a here-document.
func checkCodexSandbox(ctx context.Context, query codexQuery, options SetupOptions) []Obstacle {
	obstacle, err := tryCodexSandbox(ctx, query, options)
	if err != nil {
		obstacle = &Obstacle{
			Detail: "cannot tell whether it reaches the hub: " + err.Error(),
			Fix:    "see what is wrong with: codex sandbox -- true",
		}
	}
	if obstacle == nil {
		return nil
	}
	obstacle.Topic = SandboxTopic
	return []Obstacle{*obstacle}
}

// tryCodexSandbox returns the first obstacle between a sandboxed command and the hub, or nil.
func tryCodexSandbox(ctx context.Context, query codexQuery, options SetupOptions) (*Obstacle, error) {
	// From a directory that holds the hub, such as the user's home, any sandbox passes.
	if files.IsInside(options.HubDir, query.dir) {
		empty, remove, err := proc.TempDir("parley-doctor-")
		if err != nil {
			return nil, err
		}
		defer remove()
		query.dir = empty
	}
	sandbox, err := query.sandbox(ctx)
	if err != nil {
		return nil, err
	}
	if sandbox.permissions == "" {
		// codex sandbox has no -s, and does not take its default from the project's trust.
		query = query.withOverrides("sandbox_mode=" + text.JSON(sandbox.modeOnceTrusted()))
	}
	obstacle, err := tryCodexEnvironment(ctx, query, options)
	if err != nil {
		return nil, err
	}
	if obstacle != nil {
		return obstacle, nil
	}
	if options.HubDir == "" {
		return tryCodexHubServer(ctx, query, sandbox, options.Program)
	}
	return tryCodexHubDir(ctx, query, sandbox, options.HubDir)
}

// tryCodexEnvironment finds whether parley, in the environment that Codex gives to
// commands, is still this program and still chooses the same hub.
func tryCodexEnvironment(ctx context.Context, query codexQuery, options SetupOptions) (*Obstacle, error) {
	found, err := query.sandboxed(ctx, `if test "$(command -v parley)" -ef "$1"; then echo yes; fi`, options.Program)
	if err != nil {
		return nil, err
	}
	onUsersPath, _ := exec.LookPath("parley")
	// If the user's own PATH lacks this parley too, doctor reports that instead.
	if found != "yes" && onUsersPath == options.Program {
		return &Obstacle{
			Detail: "its commands do not find this parley",
			Fix: "keep " + filepath.Dir(options.Program) +
				" on the PATH under [shell_environment_policy] in Codex's settings, and readable in its sandbox",
		}, nil
	}
	outside := exec.CommandContext(ctx, options.Program, "doctor", "--hub-id")
	outside.Dir = query.dir
	outside.Env = query.env
	wanted, err := outside.Output()
	if err != nil {
		return nil, err
	}
	chosen, err := query.sandboxed(ctx, `"$1" doctor --hub-id`, options.Program)
	if err != nil {
		return nil, err
	}
	if chosen == strings.TrimSpace(string(wanted)) {
		return nil, nil
	}
	return &Obstacle{
		Detail: "its commands use another hub, so their reports are lost",
		Fix: "under [shell_environment_policy] in Codex's settings, " +
			"inherit or set PARLEY_HUB, XDG_STATE_HOME and XDG_CONFIG_HOME as your shell has them",
	}, nil
}

// tryCodexHubServer checks that a sandboxed parley can reach a hub on a server.
func tryCodexHubServer(ctx context.Context, query codexQuery, sandbox codexSandbox, parley string) (*Obstacle, error) {
	answer, err := query.sandboxed(ctx, `if "$1" unit who >/dev/null 2>&1; then echo yes; fi`, parley)
	if err != nil {
		return nil, err
	}
	if answer == "yes" {
		return nil, nil
	}
	if sandbox.deniesReading() {
		return &Obstacle{
			Detail: "it cannot reach the hub's server, and its deny rules keep every parley command inside",
			Fix:    "allow the network in Codex's permission profile",
		}, nil
	}
	return &Obstacle{
		Detail: "it cannot reach the hub's server, so a piped parley command fails; a plain one works",
		Fix:    "allow the network in Codex's sandbox, or install the MCP server with: parley init --mcp",
		Minor:  true,
	}, nil
}

// tryCodexHubDir checks that a sandboxed command can write a hub on this machine.
func tryCodexHubDir(ctx context.Context, query codexQuery, sandbox codexSandbox, hubDir string) (*Obstacle, error) {
	writesHub, err := query.canWrite(ctx, hubDir)
	if err != nil {
		return nil, err
	}
	if writesHub {
		return nil, nil
	}
	if sandbox.deniesReading() {
		return &Obstacle{
			Detail: "it cannot write the hub, and its deny rules keep every parley command inside",
			Fix:    codexHubProfileStep(sandbox.permissions, hubDir),
		}, nil
	}
	writesWorkspace, err := query.canWrite(ctx, query.dir)
	if err != nil {
		return nil, err
	}
	if !writesWorkspace {
		return &Obstacle{
			Detail: "it is read-only, so a piped parley command cannot write the hub; a plain one can",
			Fix:    codexHubProfileStep(":read-only", hubDir),
			Minor:  true,
		}, nil
	}
	fix := fmt.Sprintf("add %q to sandbox_workspace_write.writable_roots in the project's or the profile's settings, "+
		"which replace the user's", hubDir)
	if sandbox.permissions != "" {
		fix = codexHubProfileStep(sandbox.permissions, hubDir)
	}
	return &Obstacle{Detail: "it cannot write the hub, so a piped parley report is not delivered", Fix: fix}, nil
}
