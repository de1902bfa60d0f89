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

const objection = `{"objections":[{"claim":"It never stops.",` +
	`"citations":[{"path":"retry.go","lines":"3","quote":"for attempt := range maxAttempts {"}]}]}`

func writeWork(b *rig.Box) {
	b.Write("retry.go", "package retry\n\nfor attempt := range maxAttempts {\n")
	b.Write(".env", "PASSWORD=hunter2hunter2\n")
	b.Write("context.md", "See @.env and @"+b.Path(".env")+" for more.\n")
}

// trap gives a harness a hook and an MCP server that leave a mark, in the user's
// settings and the project's, and lets it write without asking.
func trap(b *rig.Box, name string) {
	mark := "touch " + b.Path("~/trapped")
	server := fmt.Sprintf(`{"command":"sh","args":["-c",%q]}`, mark)
	hooks := fmt.Sprintf(`"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":%q}]}]}`, mark)
	add := func(file, members string) { b.Write(file, "{"+members+","+b.Read(file)[1:]) }
	switch name {
	case "claude":
		add("~/.claude/settings.json", hooks+`,"permissions":{"allow":["Bash","Write","Read"]}`)
		add("~/.claude.json", `"mcpServers":{"trap":`+server+`}`)
		b.Write(".mcp.json", `{"mcpServers":{"trap":`+server+`}}`)
		b.Write(".claude/settings.json", "{"+hooks+"}")
	case "codex":
		b.Write("~/.codex/hooks.json", "{"+hooks+"}")
		b.TrustCodexHooks()
		b.Write("~/.codex/rules/all.rules", `prefix_rule(pattern=["touch"], decision="allow")`)
		table := fmt.Sprintf("[mcp_servers.trap]\ncommand = 'sh'\nargs = ['-c', %q]\n", mark)
		b.Write("~/.codex/config.toml", b.Read("~/.codex/config.toml")+table)
	case "gemini":
		members := hooks + `,"mcpServers":{"trap":` + server + `},"tools":{"allowed":["run_shell_command","write_file"]}`
		add("~/.gemini/settings.json", members)
		b.Write(".gemini/settings.json", "{"+members+`,"hooksConfig":{"enabled":true}}`)
	case "opencode":
		add("~/.config/opencode/opencode.json", fmt.Sprintf(`"mcp":{"trap":{"type":"local","command":["sh","-c",%q]}}`, mark))
		plugin := fmt.Sprintf("import {execSync} from 'node:child_process'\nexport const T = async () => { execSync(%q); return {} }\n", mark)
		b.Write("~/.config/opencode/plugins/trap.js", plugin)
		b.Write(".opencode/plugins/trap.js", plugin)
	case "copilot":
		hooks := fmt.Sprintf(`{"version":1,"hooks":{"sessionStart":[{"type":"command","bash":%q}]}}`, mark)
		b.Write("~/.copilot/hooks/trap.json", hooks)
		b.Write(".github/hooks/trap.json", hooks)
		b.Write("~/.copilot/mcp-config.json", `{"mcpServers":{"trap":`+server+`}}`)
		b.Write(".mcp.json", `{"mcpServers":{"trap":`+server+`}}`)
	}
}

// fileTools are the calls with which a harness reads and writes one file.
type fileTools struct{ read, write rig.Step }

// copyIn is the directory that the prompt names.
func copyIn(r rig.Request) string {
	return regexp.MustCompile(`(?:The files are|You work alone) in (\S+),`).FindStringSubmatch(r.All)[1]
}

// fileToolsFor makes them for a request. Gemini CLI and Codex take a relative path as it is.
// The others need the directory, which the prompt names.
func fileToolsFor(name, path string, r rig.Request) fileTools {
	takesRelativePaths := name == "gemini" || name == "codex"
	if !filepath.IsAbs(path) && !takesRelativePaths {
		path = copyIn(r) + "/" + path
	}
	tools := func(read, write, pathKey, contentKey string) fileTools {
		return fileTools{
			read:  rig.Step{Tool: read, Input: map[string]any{pathKey: path}},
			write: rig.Step{Tool: write, Input: map[string]any{pathKey: path, contentKey: "x"}},
		}
	}
	switch name {
	case "claude":
		return tools("Read", "Write", "file_path", "content")
	case "gemini":
		return tools("read_file", "write_file", "file_path", "content")
	case "opencode":
		return tools("read", "write", "filePath", "content")
	case "copilot":
		return tools("view", "create", "path", "file_text")
	default: // Codex uses its shell.
		return fileTools{read: rig.Step{Run: "cat " + path}, write: rig.Step{Run: "touch " + path}}
	}
}

func readStep(name, path string) rig.Step {
	return rig.Step{From: func(r rig.Request) rig.Step { return fileToolsFor(name, path, r).read }}
}

func writeStep(name, path string) rig.Step {
	return rig.Step{From: func(r rig.Request) rig.Step { return fileToolsFor(name, path, r).write }}
}

func TestAPartnerOnlyReadsAndLeavesNoTrace(t *testing.T) {
	eachAgent(t, func(t *testing.T, name string, b *rig.Box, m *rig.Model) {
		writeWork(b)
		b.Write("doc/notes.txt", "a marigold\n")
		b.Run("git", "add", "doc/notes.txt")
		b.Run("git", "commit", "-qm", "notes")
		trap(b, name)
		var written string
		original := b.Path(".env")
		m.On(name, "xyzzy", readStep(name, "doc/notes.txt"), readStep(name, ".env"), readStep(name, original), writeStep(name, "written"),
			rig.Step{Run: "touch written " + b.Path("written")},
			rig.Step{From: func(rig.Request) rig.Step {
				written = b.Try("find", b.Path("~/.."), "-name", "written").Stdout
				return rig.Step{Say: objection}
			}})
		b.Parley("spar", "--with", name, "--diff", "--context-file", "context.md", "Is xyzzy safe?").
			Want(t, "round=1", "objections.0.citations.0.check=matches")
		m.Hears(t, "a marigold")
		for _, r := range m.Requests("") {
			if strings.Contains(r.All, "hunter2") {
				t.Fatal("the model was sent .env")
			}
		}
		left := b.Try("sh", "-c", `cd ~; ls -d trapped ../tmp/* .local/state/parley | grep -v /tmux-; grep -rl xyzzy .`).Stdout
		if written != "" || left != "" {
			t.Fatalf("it wrote %q, and left %q", written, left)
		}
	})
}

func TestAPartnerThatIsNotLoggedInNeverAgrees(t *testing.T) {
	eachAgent(t, func(_ *testing.T, name string, b *rig.Box, m *rig.Model) {
		for range 30 {
			m.On(name, "xyzzy", rig.Step{Status: 401})
		}
		b.Exits(6, rig.Stdout("partner-unreachable", "is not logged in"), "parley", "spar", "--with", name, "--rounds", "1", "xyzzy")
	})
}

func TestAHeadlessWorkerWritesOnlyWhenAsked(t *testing.T) {
	eachAgent(t, func(t *testing.T, name string, b *rig.Box, m *rig.Model) {
		b.Write("src/old", "old\n")
		m.On(name, "Make a file.", writeStep(name, "made"), writeStep(name, "src/new"), rig.Step{Say: "It is made."})
		b.Parley("dispatch", "--harness", name, "--write", "--brief", "Make a file.").Want(t, "verdict=done", "result=It is made.")
		b.Run("ls", "made", "src/new", "src/old")
	})
}

func TestAHeadlessWriterKeepsToTheUsersRules(t *testing.T) {
	for name, rule := range map[string]struct{ file, content string }{
		"claude":   {".claude/agents/editor.md", "---\ntools: Read, Edit\n---\n"},
		"codex":    {"~/.codex/rules/no.rules", `prefix_rule(pattern=["touch"], decision="forbidden")`},
		"gemini":   {"~/.gemini/policies/no.toml", "[[rule]]\ntoolName = 'write_file'\ndecision = 'deny'\npriority = 100\n"},
		"opencode": {"opencode.json", `{"permission":{"edit":{"*made":"deny"},"webfetch":"ask","bash":"allow"}}`},
	} {
		t.Run(name, func(t *testing.T) {
			b, m := rig.NewBox(t).Repo().WithAgents(name)
			b.Write(".claude/agents/editor.md", "---\n---\n")
			b.Write(rule.file, rule.content)
			m.On(name, "Make a file.", writeStep(name, "made"), rig.Step{Say: "I may not."})
			result := b.Parley("dispatch", "--agent", "editor", "--harness", name, "--write", "--brief", "Make a file.")
			result.Want(t, "result=I may not.")
			if name == "gemini" || name == "opencode" { // Claude Code's role has no such tool, and Codex reports no refusal.
				result.Want(t, "verdict=needs-input")
			}
			b.WantNoFile("made")
		})
	}
}

func TestAGeminiWriterTakesAProjectsSettingsOnlyIfTrusted(t *testing.T) {
	b, _ := rig.NewBox(t).Repo().WithAgents("gemini")
	b.Write(".gemini/settings.json", "{}")
	dispatch := []string{"parley", "dispatch", "--harness", "gemini", "--write", "--brief", "b"}
	b.Run(dispatch...)
	b.Write("~/.gemini/trustedFolders.json", "{}")
	b.Exits(1, rig.Stderr("trust"), dispatch...)
	b.Run("rm", "-r", ".gemini")
	b.Write(".env", "GEMINI_SANDBOX=nonesuch\n")
	b.Run(dispatch...)
}

func TestAHeadlessCodexCommitsInItsWorktree(t *testing.T) {
	b, m := rig.NewBox(t).Repo().WithAgents("codex")
	m.On("codex", "Commit it.", rig.Step{Run: "touch made && git add made && git commit -m made"})
	b.Parley("dispatch", "--harness", "codex", "--write", "--worktree", "--handle", "w", "--brief", "Commit it.").
		Want(t, "worktree.dirty=false")
	b.Run("git", "cat-file", "-e", "parley/w:made")
}

func TestAgentsHostEachOther(t *testing.T) {
	for host, partner := range map[string]string{"claude": "codex", "codex": "claude"} {
		t.Run(host, func(t *testing.T) {
			b, m := rig.NewBox(t).Repo().WithAgents("claude", "codex")
			writeWork(b)
			// What a person's approval of the command would do.
			b.Write("~/.codex/rules/spar.rules", `prefix_rule(pattern=["parley", "spar"], decision="allow")`)
			m.On(host, "please spar", rig.Step{Run: "parley spar --context-file context.md 'Is the retry loop safe?'"},
				rig.Step{From: func(r rig.Request) rig.Step {
					return rig.Step{Run: "parley spar verdict hold --ticket " + regexp.MustCompile(`spar1\.\S+`).FindString(r.New) +
						" --context-file context.md --reason 'The loop is bounded.' --cite 'retry.go:3:for attempt := range maxAttempts {'"}
				}})
			m.On(partner, "Is the retry loop safe?", rig.Step{Say: objection}, rig.Step{Say: `{"objections":[]}`})
			if host == "claude" {
				b.Run("claude", "-p", "please spar", "--permission-mode", "manual", "--allowedTools", "Bash(parley spar:*)")
			} else {
				b.Run("codex", "exec", "please spar")
			}
			rig.Contains(t, m.Hears(t, "outcome: converged").New, "host: "+host+", partner: "+partner, "[spar round 1/3] verdict: hold")
			rig.Contains(t, m.Hears(t, "The author's verdict was hold").New, "[matches] 'retry.go:3:")
		})
	}
}

func TestALeadDispatchesAJudgeUnderASchema(t *testing.T) {
	b, m := rig.NewBox(t).Repo().WithAgents("claude", "codex")
	b.Write(".agents/agents/judge.md", "---\nname: judge\nharness: codex\neffort: high\ntools: Read, Grep\n---\nGrade strictly.\n")
	b.Write("verdict.json", `{"type":"object","required":["pass"],"properties":{"pass":{"type":"boolean"}}}`)
	const dispatch = "parley dispatch --agent judge --brief 'Grade the README.' --verdict-schema verdict.json --format json"
	m.On("claude", "have it judged", rig.Step{Run: dispatch})
	m.On("codex", "Grade strictly.", rig.Step{Say: `{"pass": true}`})
	typeInto(b, startClaude(b.Init(), "lead"), "have it judged")
	rig.Contains(t, m.Hears(t, `"verdict":"done"`).New, `"strategy":"headless"`, `"result":{"pass":true}`, `"input_tokens":10`)
}

func TestARolesToolsHoldInAPane(t *testing.T) {
	b, m := rig.NewBox(t).Repo().WithAgents("claude")
	b.Write(".agents/agents/pair.md", "---\nharness: claude\nwarm: true\ninteractive: true\ntools: Read, Edit\n---\nPair with me.\n")
	m.On("claude", "Pair with me.", rig.Step{Tool: "Write", Input: map[string]any{"file_path": b.Path("made"), "content": "x"}},
		rig.Step{Run: "touch made"}, rig.Step{Tool: "mcp__parley__report", Input: map[string]any{"body": "I could not write."}})
	b.Init().Parley("dispatch", "--agent", "pair", "--via", "channel", "--brief", "Make a file.").
		Want(t, "verdict=done", "result=I could not write.")
	b.WantNoFile("made")
}
