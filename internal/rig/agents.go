package rig

import (
	"bufio"
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// Agents are the real agent CLIs, at the versions that the lock file pins.
var Agents = []string{"claude", "codex", "gemini", "opencode", "copilot"}

var (
	//go:embed agents/package.json
	manifest []byte
	//go:embed agents/package-lock.json
	lock []byte
)

// InstallAgents installs them from npm into the user's cache, once, and puts them
// beside the tools. A box has them only if it asks.
func InstallAgents(tools string) error {
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	dir := filepath.Join(cache, "parley", fmt.Sprintf("agents-%.6x", sha256.Sum256(lock)))
	if _, err := os.Stat(filepath.Join(dir, "installed")); err != nil {
		err := errors.Join(os.MkdirAll(dir, 0o755),
			os.WriteFile(filepath.Join(dir, "package.json"), manifest, 0o644), os.WriteFile(filepath.Join(dir, "package-lock.json"), lock, 0o644))
		npm := exec.Command("npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund")
		if npm.Dir = dir; err != nil {
			return err
		}
		if out, err := npm.CombinedOutput(); err != nil {
			return fmt.Errorf("installing the agent CLIs needs Node.js 20 and npm: %w\n%s", err, out)
		}
		if err := os.WriteFile(filepath.Join(dir, "installed"), nil, 0o644); err != nil {
			return err
		}
	}
	// Two of them are put in place by install scripts, which are not run.
	platform := runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	native := map[string]string{"claude": "@anthropic-ai/claude-code-" + platform + "/claude", "opencode": "opencode-" + platform + "/bin/opencode"}
	err = os.Mkdir(tools+"-agents", 0o755)
	for _, name := range Agents {
		program, ok := native[name]
		if !ok {
			program = ".bin/" + name
		}
		err = errors.Join(err, os.Symlink(filepath.Join(dir, "node_modules", program), filepath.Join(tools+"-agents", name)))
	}
	return err
}

// WithAgents is the box with these agent CLIs, each logged in to a new scripted
// model and trusting the workspace.
func (b *Box) WithAgents(names ...string) (*Box, *Model) {
	b.T.Helper()
	m := NewModel(b.T)
	for _, name := range names {
		Must(b.T, os.Symlink(filepath.Join(Tools()+"-agents", name), b.Path("~/../bin/"+name)))
		b = b.With(b.configure(name, m.URL+"/"+name)...)
	}
	return b, m
}

func (b *Box) configure(name, url string) (env []string) {
	switch name {
	case "claude":
		b.Write("~/.claude.json", encode(object{"hasCompletedOnboarding": true, "projects": object{b.Dir: object{"hasTrustDialogAccepted": true}}}))
		b.Write("~/.claude/settings.json", encode(object{
			"env": object{"ANTHROPIC_BASE_URL": url, "ANTHROPIC_AUTH_TOKEN": "dummy"},
		}))
		// Left to itself it asks no permission.
		b.Write("~/.config/parley/config.toml", "[harness.claude]\nargs = ['--permission-mode', 'manual']\n")
		return []string{"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1", "DISABLE_AUTOUPDATER=1"}
	case "codex":
		b.Write("~/.codex/config.toml", fmt.Sprintf(codexConfig, url, b.Dir))
		return []string{"MOCK_API_KEY=dummy"}
	case "gemini":
		b.Write("~/.gemini/trustedFolders.json", encode(object{b.Dir: "TRUST_FOLDER"}))
		b.Write("~/.gemini/settings.json", encode(object{
			"security": object{"auth": object{"selectedType": "gemini-api-key"}}, "model": object{"name": "gemini-2.5-flash"},
			"general": object{"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
			"privacy": object{"usageStatisticsEnabled": false}, "telemetry": object{"enabled": false},
		}))
		return []string{"GOOGLE_GEMINI_BASE_URL=" + url, "GEMINI_API_KEY=dummy"}
	case "opencode":
		b.Write("~/.config/opencode/opencode.json", encode(object{
			"model": "mock/m", "autoupdate": false, "share": "disabled", "enabled_providers": []string{"mock"},
			"permission": object{"bash": object{"touch *": "ask"}},
			"provider": object{"mock": object{
				"npm": "@ai-sdk/openai-compatible", "options": object{"baseURL": url + "/v1", "apiKey": "dummy"}, "models": object{"m": object{}},
			}},
		}))
		return []string{
			"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1",
			"OPENCODE_DISABLE_LSP_DOWNLOAD=1", "npm_config_offline=true",
		}
	}
	b.Write("~/.copilot/config.json", encode(object{"trustedFolders": []string{b.Dir}}))
	return []string{
		"COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false", "COPILOT_PROVIDER_BASE_URL=" + url + "/v1",
		"COPILOT_PROVIDER_API_KEY=dummy", "COPILOT_MODEL=mock-model", "XDG_CACHE_HOME=" + filepath.Join(root(), "cache"),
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
	Must(b.T, errors.Join(err, server.Start()))
	fmt.Fprintln(requests, `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"test","version":"1"}}}`+"\n"+
		`{"method":"initialized"}`+"\n"+`{"id":2,"method":"hooks/list","params":{}}`)
	var trusted strings.Builder
	for lines := bufio.NewScanner(answers); lines.Scan(); {
		if answer := ParseJSON(lines.Text()); answer.Text("id") == "2" {
			for _, hook := range answer.List("result.data.0.hooks") {
				fmt.Fprintf(&trusted, "[hooks.state.%q]\ntrusted_hash = %q\n", hook.Text("key"), hook.Text("currentHash"))
			}
			requests.Close()
		}
	}
	Must(b.T, server.Wait())
	Contains(b.T, trusted.String(), "trusted_hash")
	b.Write("~/.codex/config.toml", b.Read("~/.codex/config.toml")+trusted.String())
}
