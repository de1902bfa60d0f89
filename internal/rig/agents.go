package rig

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Agents are the real agent CLIs.
var Agents = []string{"claude", "codex", "gemini", "opencode", "copilot"}

// WithAgents is the box with these agent CLIs, each logged in to a new scripted
// model and trusting the workspace.
func (b *Box) WithAgents(names ...string) (*Box, *Model) {
	b.T.Helper()
	return b.WithRelease(Pinned, names...)
}

// WithRelease is WithAgents for either release.
func (b *Box) WithRelease(release Release, names ...string) (*Box, *Model) {
	b.T.Helper()
	m := NewModel(b.T)
	for _, name := range names {
		Must(b.T, os.Symlink(filepath.Join(release.programs(Tools()), name), b.Path("~/../bin/"+name)))
		b = b.With(b.configure(name, m.URL+"/"+name)...)
	}
	b.Attach()
	return b, m
}

// configure logs an agent CLI in to the model at url, and returns the variables that it needs.
func (b *Box) configure(name, url string) (env []string) {
	switch name {
	case "claude":
		return b.configureClaude(url)
	case "codex":
		b.Write("~/.codex/config.toml", fmt.Sprintf(codexConfig, url, b.Dir))
		return []string{"MOCK_API_KEY=dummy"}
	case "gemini":
		return b.configureGemini(url)
	case "opencode":
		return b.configureOpenCode(url)
	case "copilot":
		return b.configureCopilot(url)
	}
	b.T.Fatalf("unknown agent CLI %q", name)
	return nil
}

func (b *Box) configureClaude(url string) (env []string) {
	b.Write("~/.claude.json", encode(object{
		"hasCompletedOnboarding": true,
		"projects":               object{b.Dir: object{"hasTrustDialogAccepted": true}},
	}))
	b.Write("~/.claude/settings.json", encode(object{
		"env": object{"ANTHROPIC_BASE_URL": url, "ANTHROPIC_AUTH_TOKEN": "dummy"},
	}))
	// By default Claude Code shows no permission dialogs.
	b.Write("~/.config/parley/config.toml", "[harness.claude]\nargs = ['--permission-mode', 'manual']\n")
	return []string{"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1", "DISABLE_AUTOUPDATER=1"}
}

func (b *Box) configureGemini(url string) (env []string) {
	b.Write("~/.gemini/trustedFolders.json", encode(object{b.Dir: "TRUST_FOLDER"}))
	b.Write("~/.gemini/settings.json", encode(object{
		"security":  object{"auth": object{"selectedType": "gemini-api-key"}},
		"model":     object{"name": "gemini-2.5-flash"},
		"general":   object{"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
		"privacy":   object{"usageStatisticsEnabled": false},
		"telemetry": object{"enabled": false},
	}))
	return []string{"GOOGLE_GEMINI_BASE_URL=" + url, "GEMINI_API_KEY=dummy"}
}

func (b *Box) configureOpenCode(url string) (env []string) {
	provider := object{
		"npm":     "@ai-sdk/openai-compatible",
		"options": object{"baseURL": url + "/v1", "apiKey": "dummy"},
		"models":  object{"m": object{}},
	}
	b.Write("~/.config/opencode/opencode.json", encode(object{
		"model":             "mock/m",
		"autoupdate":        false,
		"share":             "disabled",
		"enabled_providers": []string{"mock"},
		"permission":        object{"bash": object{"touch *": "ask"}},
		"provider":          object{"mock": provider},
	}))
	return []string{
		"OPENCODE_DISABLE_AUTOUPDATE=1",
		"OPENCODE_DISABLE_MODELS_FETCH=1",
		"OPENCODE_DISABLE_DEFAULT_PLUGINS=1",
		"OPENCODE_DISABLE_LSP_DOWNLOAD=1",
		"npm_config_offline=true",
	}
}

func (b *Box) configureCopilot(url string) (env []string) {
	b.Write("~/.copilot/config.json", encode(object{"trustedFolders": []string{b.Dir}}))
	return []string{
		"COPILOT_OFFLINE=true",
		"COPILOT_AUTO_UPDATE=false",
		"COPILOT_PROVIDER_BASE_URL=" + url + "/v1",
		"COPILOT_PROVIDER_API_KEY=dummy",
		"COPILOT_MODEL=mock-model",
		"XDG_CACHE_HOME=" + filepath.Join(root(), "cache"),
	}
}

const codexConfig = `model = "mock-model"
model_provider = "mock"
check_for_update_on_startup = false
[model_providers.mock]
name = "mock"
base_url = "%s/v1"
env_key = "MOCK_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
[analytics]
enabled = false
[feedback]
enabled = false
[features]
plugins = false
daemon_updates = false
[projects.%q]
trust_level = "trusted"
`

// Init runs parley init, with an owner called me, and takes the step that it leaves
// to a person: trusting the hooks in Codex.
func (b *Box) Init(flags ...string) *Box {
	b.T.Helper()
	b.Parley(append([]string{"init", "--owner", "me"}, flags...)...)
	if b.Read("~/.codex/hooks.json") != "" {
		b.TrustCodexHooks()
	}
	return b
}

// TrustCodexHooks records what Codex does when a person accepts its review.
func (b *Box) TrustCodexHooks() {
	b.T.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	server := b.Command(ctx, "codex", "app-server")
	requests, err := server.StdinPipe()
	Must(b.T, err)
	answers, err := server.StdoutPipe()
	Must(b.T, err)
	Must(b.T, server.Start())
	fmt.Fprintln(requests, `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"test","version":"1"}}}`)
	fmt.Fprintln(requests, `{"method":"initialized"}`)
	fmt.Fprintln(requests, `{"id":2,"method":"hooks/list","params":{}}`)
	var trusted strings.Builder
	lines := bufio.NewScanner(answers)
	for lines.Scan() {
		answer := ParseJSON(lines.Text())
		if answer.Text("id") != "2" {
			continue
		}
		for _, hook := range answer.List("result.data.0.hooks") {
			fmt.Fprintf(&trusted, "[hooks.state.%q]\ntrusted_hash = %q\n", hook.Text("key"), hook.Text("currentHash"))
		}
		requests.Close() // The server then exits.
	}
	Must(b.T, server.Wait())
	Contains(b.T, trusted.String(), "trusted_hash")
	b.Write("~/.codex/config.toml", b.Read("~/.codex/config.toml")+trusted.String())
}

// Set changes one of the settings in a JSON file, at a path such as ui.theme.
func (b *Box) Set(file, path string, value any) {
	b.T.Helper()
	root, _ := ParseJSON(b.Read(file)).Value.(object)
	if root == nil {
		root = object{}
	}
	names := strings.Split(path, ".")
	holder := root
	for _, name := range names[:len(names)-1] {
		if holder[name] == nil {
			holder[name] = object{}
		}
		holder = holder[name].(object)
	}
	holder[names[len(names)-1]] = value
	b.Write(file, encode(root))
}
