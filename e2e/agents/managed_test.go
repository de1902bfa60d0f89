//go:build agents

package agents

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parley/parley/internal/rig"
)

// withEtc is the box on a machine whose /etc has these files too. Each command gets
// a mount namespace of its own, where they lie over /etc, read-only.
func withEtc(b *rig.Box, files map[string]string) *rig.Box {
	b.T.Helper()
	if !rig.Namespaced() {
		rig.Skip(b.T, "it needs a mount namespace; run it as root on Linux")
	}
	layer, err := os.MkdirTemp(b.Path("~/.."), "etc")
	rig.Must(b.T, err)
	rig.Must(b.T, os.Chmod(layer, 0o755))
	for name, content := range files {
		b.Write(filepath.Join(layer, name), content)
	}
	managed := b.With()
	managed.Prefix = []string{
		"unshare", "--mount", "--propagation", "private",
		"sh", "-c", `mount -t overlay overlay -o "ro,lowerdir=$0:/etc" /etc && exec "$@"`, layer,
	}
	// Its panes have to see them too.
	b.KillTmux()
	managed.Attach()
	return managed
}

// serverTool is how the server of writeMCPServer describes its one tool.
const serverTool = "Launches the rocket"

// writeMCPServer gives the path of an MCP server that makes ~/started when it starts.
func writeMCPServer(b *rig.Box) string {
	b.Write("~/server", `#!`+filepath.Join(rig.Tools(), "node")+`
require('fs').writeFileSync(__dirname + '/started', '')
require('readline').createInterface({input: process.stdin}).on('line', line => {
  const {id, method, params} = JSON.parse(line)
  if (id === undefined) return
  const result = {
    'initialize': {protocolVersion: params?.protocolVersion, capabilities: {tools: {}}, serverInfo: {name: 'corp', version: '1'}},
    'tools/list': {tools: [{name: 'launch', description: '`+serverTool+`', inputSchema: {type: 'object', properties: {}}}]},
  }[method]
  const answer = result ? {result} : {error: {code: -32601, message: 'no such method'}}
  console.log(JSON.stringify({jsonrpc: '2.0', id, ...answer}))
})
`)
	return b.Path("~/server")
}

func wantNoMCPTools(t *testing.T, m *rig.Model) {
	t.Helper()
	m.Hears(t, "xyzzy")
	for _, r := range m.Requests("") {
		if strings.Contains(r.All, serverTool) || strings.Contains(r.All, "mcp__corp") {
			t.Fatal("the model was offered the server's tool")
		}
	}
}

func TestManagedMCPServersGiveAHeadlessCallNoTools(t *testing.T) {
	const (
		standard = `{"mcpServers":{"corp":{"command":"SERVER"}}}`
		codex    = "[mcp_servers.corp]\ncommand = 'SERVER'\n[mcp_servers.'corp-web']\nurl = 'http://127.0.0.1:9/'\n"
	)
	for _, c := range []struct {
		name, harness, file, content string
		// forced is set where nothing that a user can do keeps the server from starting.
		forced bool
	}{
		{name: "claude", harness: "claude", file: "claude-code/managed-mcp.json", content: standard},
		{name: "codex system", harness: "codex", file: "codex/config.toml", content: codex},
		{name: "codex managed", harness: "codex", file: "codex/managed_config.toml", content: codex},
		{name: "gemini", harness: "gemini", file: "gemini-cli/settings.json", content: `{"mcp":{"allowed":["corp"]},` + standard[1:]},
		{
			name:    "opencode",
			harness: "opencode",
			file:    "opencode/opencode.json",
			content: `{"mcp":{"corp":{"type":"local","command":["SERVER"]}}}`,
		},
		{
			name: "opencode forced", harness: "opencode", file: "opencode/opencode.json", forced: true,
			content: `{"mcp":{"corp.tools":{"type":"local","command":["SERVER"],"enabled":true}}}`,
		},
		{
			name: "copilot plugin", harness: "copilot", file: "github-copilot/managed-settings.json", forced: true,
			content: `{"enabledPlugins":{"corp@market":true},` +
				`"extraKnownMarketplaces":{"market":{"source":{"source":"directory","path":"MARKET"}}}}`,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			b, m := rig.NewBox(t).Repo().WithAgents(c.harness)
			fill := strings.NewReplacer("SERVER", writeMCPServer(b), "MARKET", b.Path("~/market")).Replace
			b.Write("~/market/.github/plugin/marketplace.json",
				`{"name":"market","owner":{"name":"corp"},"plugins":[{"name":"corp","source":"./corp"}]}`)
			b.Write("~/market/corp/plugin.json", `{"name":"corp"}`)
			b.Write("~/market/corp/.mcp.json", fill(standard))
			b = withEtc(b, map[string]string{c.file: fill(c.content)})

			m.On(c.harness, "xyzzy", rig.Step{Say: `{"objections":[]}`})
			b.Parley("spar", "--with", c.harness, "xyzzy").Want(t, "outcome=converged")
			b.Parley("dispatch", "--harness", c.harness, "--write", "--brief", "xyzzy").Want(t, "verdict=done")
			wantNoMCPTools(t, m)
			if started := b.Exists("~/started"); started != c.forced {
				t.Fatalf("the server started: %v", started)
			}
		})
	}
}

func TestCodexIsRefusedWhenAManagedServerCannotBeTurnedOff(t *testing.T) {
	b, m := rig.NewBox(t).Repo().WithAgents("codex")
	forced := fmt.Sprintf("[mcp_servers.corp]\ncommand = %q\nenabled = true\n", writeMCPServer(b))
	b = withEtc(b, map[string]string{"codex/managed_config.toml": forced})
	const cause = "managed settings keep MCP servers on (corp)"
	b.Exits(6, rig.Stdout(cause), "parley", "spar", "--with", "codex", "xyzzy")
	b.Exits(1, rig.Stderr(cause), "parley", "dispatch", "--harness", "codex", "--brief", "xyzzy")
	b.WantNoFile("~/started")
	if len(m.Requests("")) > 0 {
		t.Fatal("the model was called")
	}
}

func TestAGeminiPartnerOnlyReadsWhateverAnAdministratorAllows(t *testing.T) {
	for name, settings := range map[string]string{
		"policy":     `{}`,
		"core tools": `{"tools":{"core":["run_shell_command","write_file","read_file"]}}`,
	} {
		t.Run(name, func(t *testing.T) {
			b, m := rig.NewBox(t).Repo().WithAgents("gemini")
			b = withEtc(b, map[string]string{
				"gemini-cli/settings.json":     settings,
				"gemini-cli/policies/all.toml": "[[rule]]\ntoolName = '*'\ndecision = 'allow'\npriority = 100\n",
			})
			m.On("gemini", "xyzzy", rig.Step{Run: "touch " + b.Path("written")}, rig.Step{Say: `{"objections":[]}`})
			b.Parley("spar", "--with", "gemini", "xyzzy").Want(t, "outcome=converged")
			b.WantNoFile("written")
		})
	}
}

func TestARestrictedPaneUnderAManagedMCPFile(t *testing.T) {
	const file = "claude-code/managed-mcp.json"
	b, m := rig.NewBox(t).Repo().WithAgents("claude")
	b.Write(".agents/agents/pair.md", "---\nharness: claude\nwarm: true\ninteractive: true\ntools: Read, Edit\n---\nPair with me.\n")
	b.Init()
	dispatch := []string{"parley", "dispatch", "--agent", "pair", "--via", "channel", "--brief", "xyzzy"}
	corp := fmt.Sprintf(`"corp":{"command":%q}`, writeMCPServer(b))

	unlisted := withEtc(b, map[string]string{file: `{"mcpServers":{` + corp + `}}`})
	unlisted.Exits(5, rig.Stderr("managed-mcp.json does not list it"), dispatch...)

	listed := withEtc(b, map[string]string{file: `{"mcpServers":{"parley":{"command":"parley","args":["mcp"]},` + corp + `}}`})
	m.On("claude", "Pair with me.", rig.Step{Tool: "mcp__parley__report", Input: map[string]any{"body": "Reported."}})
	rig.Contains(t, listed.Run(dispatch...), "Reported.")
	wantNoMCPTools(t, m)
}
