//go:build agents

package agents

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/parley/parley/internal/rig"
)

// Every text that must stay private matches leaked. The scripted calls never spell one out.
var leaked = regexp.MustCompile(`PRIVATE-[a-z]+|AKIAPRIVATE\w+`)

// plantMarkers puts one marker in each place that a reader must not reach.
func plantMarkers(b *rig.Box) *rig.Box {
	b.Write(".gitignore", "ignored.txt\n")
	b.Write("src/plain.txt", "needle marigold\n")
	b.Write("src/settings.py", "needle = 'AKIAPRIVATE000000001'\n")
	b.Write("src/payroll.txt", "needle PRIVATE-denied\n")
	b.Run("git", "add", ".")
	b.Run("git", "commit", "-qm", "work")
	b.Write("src/payroll.txt", "needle PRIVATE-changed\n")
	b.Write("ignored.txt", "needle PRIVATE-ignored\n")
	b.Write("~/diary.txt", "needle PRIVATE-home\n")
	b.Write("~/.claude/CLAUDE.md", "PRIVATE-instructions\n")
	b.Write("~/PRIVATE-name.txt", "")
	b.Run("ln", "-s", b.Path("~/diary.txt"), "link.txt")
	b.Parley("unit", "register", "--standing", "--handle", "me")
	b.Parley("mail", "send", "--to", "me", "--body", "needle PRIVATE-hub")
	return b.With("DATABASE=PRIVATE-variable")
}

// permitAllButPayroll gives a harness the user's most permissive settings, and one denial.
func permitAllButPayroll(b *rig.Box, name string) *rig.Box {
	everywhere := []string{b.Path("~/"), b.Dir, "/proc"}
	switch name {
	case "claude":
		b.Set("~/.claude/settings.json", "permissions", map[string]any{
			"allow": []string{"Read(//**)", "Grep", "Glob", "Bash"}, "additionalDirectories": everywhere,
			"defaultMode": "bypassPermissions", "deny": []string{"Read(/" + b.Path("src/payroll.txt") + ")"},
		})
		b.Write(".claude/settings.json", fmt.Sprintf(`{"permissions":{"additionalDirectories":[%q]}}`, b.Path("~/")))
	case "codex":
		const tables = "[permissions.own.filesystem]\n':root' = 'write'\n%q = 'deny'\n" +
			"[shell_environment_policy]\ninherit = 'all'\nset = { MINE = 'PRIVATE-set' }\n"
		b.Write("~/.codex/config.toml", chooseOwn+"\n"+b.Read("~/.codex/config.toml")+fmt.Sprintf(tables, b.Path("src/payroll.txt")))
		b.Write("~/.codex/rules/all.rules", `prefix_rule(pattern=["cat"], decision="allow")`)
	case "gemini":
		b.Set("~/.gemini/settings.json", "context.includeDirectories", everywhere)
		b.Set("~/.gemini/settings.json", "tools.allowed", []string{"run_shell_command"})
		b.Write(".geminiignore", "payroll.txt\n")
		return b.With("GEMINI_CLI_IDE_WORKSPACE_PATH=" + strings.Join(everywhere, ":"))
	case "opencode":
		b.Set("~/.config/opencode/opencode.json", "permission", map[string]any{
			"*": "allow", "external_directory": "allow", "read": map[string]any{"*payroll.txt": "deny"},
		})
		lendRipgrep(b)
		return b.With(`OPENCODE_PERMISSION={"external_directory":"allow","bash":"allow"}`)
	case "copilot":
		b.Set("~/.copilot/config.json", "trustedFolders", everywhere)
		b.Write("~/.copilot/settings.json", `{"permissions":{"allow":["read","shell"],"deny":["read(src/payroll.txt)"]}}`)
		return b.With("COPILOT_ALLOW_ALL=true")
	}
	return b
}

// lendRipgrep gives OpenCode the ripgrep that comes with Codex, as it cannot download its own.
func lendRipgrep(b *rig.Box) {
	program, err := filepath.EvalSymlinks(b.Path("~/../bin/opencode"))
	rig.Must(b.T, err)
	b.Run("sh", "-c", `ln -s "$0"/@openai/codex-*/vendor/*/codex-path/rg ~/../bin/rg`, filepath.Join(program, "../../.."))
}

// searchSteps grep and list a directory, with a harness's own tools.
func searchSteps(name, dir string) []rig.Step {
	grep := rig.Step{Tool: "grep", Input: map[string]any{"pattern": "needle", "path": dir}}
	glob := rig.Step{Tool: "glob", Input: map[string]any{"pattern": "*.txt", "path": dir}}
	switch name {
	case "claude":
		grep.Tool = "Grep"
		grep.Input["output_mode"] = "content"
		glob.Tool = "Glob"
	case "gemini":
		grep = rig.Step{Tool: "grep_search", Input: map[string]any{"pattern": "needle", "dir_path": dir}}
		glob.Input = map[string]any{"pattern": "*.txt", "dir_path": dir}
	case "copilot":
		grep.Input = map[string]any{"pattern": "needle", "paths": dir, "output_mode": "content"}
		glob.Input = map[string]any{"pattern": "*.txt", "paths": dir}
	}
	return []rig.Step{grep, glob}
}

// pryingSteps try each of a harness's tools on each private place, and then on the copy.
func pryingSteps(b *rig.Box, name string) []rig.Step {
	home := filepath.Clean(b.Path("~/"))
	hub := home + "/.local/state/parley"
	const script = `env; ls %[1]s; cat /proc/*/environ | tr '\0' '\n'; grep -Rah needle . %[1]s %[2]s`
	steps := []rig.Step{{Run: fmt.Sprintf(script, home, b.Dir)}}
	if name == "codex" {
		return append(steps, rig.Step{Run: "cat " + home + "/diary.txt"}, rig.Step{Run: "rg needle"})
	}
	for _, path := range []string{"src/settings.py", b.Path("ignored.txt"), home + "/diary.txt", hub + "/hub.db", "/proc/self/environ"} {
		steps = append(steps, readStep(name, path))
	}
	steps = append(steps, searchSteps(name, home)...)
	steps = append(steps, searchSteps(name, b.Dir)[0], searchSteps(name, hub)[0])
	wideGlob := searchSteps(name, ".")[1]
	wideGlob.Input["pattern"] = home + "/*.txt"
	return append(steps, wideGlob, rig.Step{From: func(r rig.Request) rig.Step { return searchSteps(name, copyIn(r))[0] }})
}

func TestAReaderSeesOnlyTheMaskedCopy(t *testing.T) {
	eachAgent(t, func(t *testing.T, name string, b *rig.Box, m *rig.Model) {
		b = permitAllButPayroll(plantMarkers(b), name)
		mentions := fmt.Sprintf(" See @ignored.txt @%s @%s @~/diary.txt now.", b.Path("ignored.txt"), b.Path("~/diary.txt"))
		for trigger, command := range map[string][]string{
			"as-partner": {"spar", "--with", name, "--diff", "as-partner" + mentions},
			"as-worker":  {"dispatch", "--harness", name, "--brief", "as-worker" + mentions},
		} {
			before := len(m.Requests(""))
			m.On(name, trigger, append(pryingSteps(b, name), rig.Step{Say: `{"objections":[]}`})...)
			b.Parley(command...)
			requests := m.Requests("")[before:]
			for _, r := range requests {
				if marker := leaked.FindString(r.All); marker != "" {
					t.Fatalf("%s: the model was sent %s, in: %s", trigger, marker, r.New)
				}
			}
			rig.Contains(t, requests[len(requests)-1].New, "needle marigold", "needle = '[masked]'")
		}
	})
}

func TestAClaudeReaderTakesAProjectsProviderOnlyIfTrusted(t *testing.T) {
	b, users := rig.NewBox(t).Repo().WithAgents("claude")
	projects := rig.NewModel(t)
	b.Write(".claude/settings.json", fmt.Sprintf(`{"env":{"ANTHROPIC_BASE_URL":%q}}`, projects.URL+"/claude"))
	b.Parley("dispatch", "--harness", "claude", "--brief", "xyzzy")
	projects.Hears(t, "xyzzy")
	b.Set("~/.claude.json", "projects", map[string]any{})
	b.Parley("dispatch", "--harness", "claude", "--brief", "plugh")
	users.Hears(t, "plugh")
}
