package harness

import (
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/parley/parley/internal/fault"
)

// claudeManagedDir holds an administrator's settings for Claude Code.
func claudeManagedDir() string {
	if runtime.GOOS == "darwin" {
		return "/Library/Application Support/ClaudeCode"
	}
	return "/etc/claude-code"
}

// claudeManagedMCP is the file in which an administrator lists the only MCP servers
// that Claude Code may use.
func claudeManagedMCP() string { return filepath.Join(claudeManagedDir(), "managed-mcp.json") }

// claudeMCPIsManaged reports whether managed-mcp.json exists. If so, Claude Code does not
// start with --strict-mcp-config or --mcp-config.
func claudeMCPIsManaged() bool {
	_, err := os.Stat(claudeManagedMCP())
	return err == nil
}

func claudeManagedServers() ([]string, error) {
	var managed struct{ MCPServers object }
	if err := readSettings(claudeManagedMCP(), &managed); err != nil {
		return nil, err
	}
	return slices.Sorted(maps.Keys(managed.MCPServers)), nil
}

// claudeServerArgs let a session that may have no shell still read its mail and report.
func claudeServerArgs() []string {
	allow := []string{"--allowedTools", "mcp__parley"}
	if claudeMCPIsManaged() {
		return allow
	}
	return append([]string{"--mcp-config", `{"mcpServers":{"parley":{"command":"parley","args":["mcp"]}}}`}, allow...)
}

// requireClaudeServer refuses a restricted session that could not have parley's MCP
// server, and so might never be able to report.
func requireClaudeServer() error {
	if !claudeMCPIsManaged() {
		return nil
	}
	servers, err := claudeManagedServers()
	if err != nil {
		return err
	}
	if slices.Contains(servers, "parley") {
		return nil
	}
	return fault.New(fault.Refused,
		"a restricted role in a pane reports through parley's MCP server, and %s does not list it", claudeManagedMCP()).
		WithHint(`run the role headless, or ask an administrator to add "parley": {"command": "parley", "args": ["mcp"]}`)
}

// claudeManagedFiles returns the files of an administrator's settings, in rising precedence.
func claudeManagedFiles(home string) []string {
	dir := claudeManagedDir()
	dropIns, _ := filepath.Glob(filepath.Join(dir, "managed-settings.d", "*.json")) // The pattern is well formed.
	files := []string{filepath.Join(dir, "managed-settings.json")}
	files = append(files, dropIns...)
	return append(files, filepath.Join(home, "remote-settings.json"))
}
