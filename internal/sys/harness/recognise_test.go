package harness

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parley/parley/internal/sys/config"
)

func TestAnAgentIsRecognisedByItsProgram(t *testing.T) {
	recogniser := NewRecogniser(config.Config{Harness: map[string]config.Harness{
		"mine":    {Interactive: []string{"/opt/mybot", "--fast"}},
		"script":  {Headless: []string{"python3", "agent.py"}},
		"fetched": {Headless: []string{"npx", "-y", "helper"}},
		"managed": {Headless: []string{"uv", "run", "assistant"}},
		"shell":   {Interactive: []string{"bash", "-i"}},
		"inline":  {Headless: []string{"sh", "-c", "cat answer"}},
	}})
	for line, want := range map[string]string{
		"claude --resume":                                         "claude",
		"node --no-warnings /usr/bin/gemini":                      "gemini",
		"node /lib/node_modules/@anthropic-ai/claude-code/cli.js": "claude",
		"/home/a/.local/share/claude/versions/2.1.358":            "claude",
		"/nix/store/x/bin/.codex-wrapped":                         "codex",
		"/usr/bin/python3.12 /home/a/.local/bin/aider":            "aider",
		"q chat":                    "q",
		"/bin/sh /home/a/bin/mybot": "mine",
		"python3 agent.py":          "script",
		"node /home/a/.npm/_npx/1/node_modules/.bin/helper": "fetched",
		"python3 .venv/bin/assistant":                       "managed",
		"/bin/sh ./run":                                     "",
		"bash -i":                                           "",
		"-bash":                                             "",
		"sh -c claude":                                      "",
		"python3 other.py q":                                "",
		"ssh pi":                                            "",
		"sudo -u pi -i":                                     "",
		"tmux new -s claude":                                "",
		"qterm":                                             "",
		"kiro-cli-term":                                     "",
		"/usr/share/cursor/cursor --type=utility":                  "",
		"/home/a/.cursor-server/bin/node out/bootstrap-fork codex": "",
	} {
		if got := recogniser.agentIn("", strings.Fields(line)); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestAProcessTitleIsNotAPath(t *testing.T) {
	pathWithSpace := filepath.Join(t.TempDir(), "my tools", "codex")
	if err := os.MkdirAll(pathWithSpace, 0o700); err != nil {
		t.Fatal(err)
	}
	for first, want := range map[string]string{
		"/usr/share/code/code /home/a/src/codex": "",
		"npm exec @openai/codex":                 "",
		"node /usr/bin/gemini":                   "gemini",
		pathWithSpace:                            "codex",
	} {
		if got := NewRecogniser(config.Config{}).agentIn("", []string{first, "", ""}); got != want {
			t.Errorf("%s: got %q, want %q", first, got, want)
		}
	}
}
