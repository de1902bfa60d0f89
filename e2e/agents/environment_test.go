//go:build agents

package agents

import (
	"slices"
	"strings"
	"testing"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/proc"
)

// It fails when a new release of a CLI sets a variable that parley does not know.
func TestAChildOfARealAgentGetsTheUsersEnvironment(t *testing.T) {
	mayRunCommands := map[string][]string{
		"claude":  {"--allowedTools", "Bash"},
		"codex":   {"-s", "danger-full-access", "-a", "never"},
		"gemini":  {"--yolo"},
		"copilot": {"--allow-all"},
	}
	// These come from the shell, the pane, parley, or the settings that the rig writes.
	expected := []string{"PWD", "OLDPWD", "SHLVL", "_", "PATH", "TERM*", "COLORTERM", "TMUX*", "PARLEY_*", "ANTHROPIC_*"}
	eachAgent(t, func(t *testing.T, name string, b *rig.Box, m *rig.Model) {
		own := []string{"PAGER=most", "GIT_PAGER=cat", "DISPLAY=:9", "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=a.b", "GIT_CONFIG_VALUE_0=c"}
		b = b.With(own...)
		const settings = "~/.config/parley/config.toml"
		b.Write(settings, b.Read(settings)+`[harness.witness]
interactive = ["sh", "-c", "env >env.new; mv env.new child.env; while printf '> '; read -r line; do :; done"]
ready = '^> $'
`)
		m.On(name, "Start a child.", rig.Step{Run: "parley unit spawn --harness witness"})
		b.Init().Parley(append([]string{"unit", "spawn", "--harness", name, "--brief", "Start a child.", "--"}, mayRunCommands[name]...)...)
		rig.Eventually(t, "the child has started", func() bool { return b.Read("child.env") != "" })
		env := proc.Env(strings.Split(strings.TrimSpace(b.Read("child.env")), "\n"))
		for _, entry := range env.Without(expected...) {
			if !slices.Contains(b.Env, entry) {
				t.Errorf("the child has its host's %s", entry)
			}
		}
		for _, entry := range own {
			if !slices.Contains(env, entry) {
				t.Errorf("the child lacks the user's %s", entry)
			}
		}
	})
}

func TestCodexCommitsFromASubdirectoryBesideABranchCalledParley(t *testing.T) {
	b, m := rig.NewBox(t).Repo().WithAgents("codex")
	b.Write("pkg/code", "code\n")
	b.Run("sh", "-c", "git add -A && git commit -qm pkg && git branch parley")
	m.On("codex", "Commit it.", rig.Step{Run: "echo broken >>../.git; touch made ../above && git add made ../above && git commit -m made"})
	b.In("pkg").Parley("dispatch", "--harness", "codex", "--write", "--worktree", "--handle", "w", "--brief", "Commit it.").
		Want(t, "worktree.dirty=false")
	b.Run("git", "cat-file", "-e", "parley-units/w:pkg/made")
	b.Run("git", "cat-file", "-e", "parley-units/w:above")
	if strings.Contains(b.Read(".parley/worktrees/w/.git"), "broken") {
		t.Error("the sandbox let it write the worktree's .git file")
	}
}

// secondAccount copies the box's Claude Code account, and gives the variable that selects the copy.
func secondAccount(b *rig.Box) string {
	b.Write("~/work/.claude.json", b.Read("~/.claude.json"))
	b.Write("~/work/settings.json", b.Read("~/.claude/settings.json"))
	return "CLAUDE_CONFIG_DIR=" + b.Path("~/work")
}

func reboot(b *rig.Box, handle string) {
	b.T.Helper()
	b.Becomes(handle, "idle")
	b.Run("tmux", "kill-server")
	b.Becomes(handle, "exited")
}

func TestResumeKeepsTheAccount(t *testing.T) {
	for _, spawnedUnder := range []string{"the second account", "the usual account"} {
		t.Run(spawnedUnder, func(t *testing.T) {
			spawner, m := rig.NewBox(t).Repo().WithAgents("claude")
			resumer := spawner
			variable := secondAccount(spawner)
			if spawnedUnder == "the second account" {
				spawner = spawner.With(variable)
			} else {
				resumer = resumer.With(variable)
			}
			m.On("claude", "Remember.", rig.Step{Say: "a marigold"})
			spawner.Init().Parley("unit", "spawn", "--harness", "claude", "--handle", "w", "--brief", "Remember.")
			reboot(spawner, "w")
			resumer.Parley("unit", "resume", "w")
			rig.Contains(t, m.Hears(t, "You have been resumed").All, "a marigold")
		})
	}
}

func TestResumingARootUnderAnotherAccountNamesTheCause(t *testing.T) {
	b, m := rig.NewBox(t).Repo().WithAgents("claude")
	work := b.With(secondAccount(b)).Init()
	typeInto(work, startClaude(work, "root"), "Remember.")
	m.Hears(t, "Remember.")
	reboot(b, "root")
	b.Exits(6, rig.Stderr("No conversation found", "hint: set or unset CLAUDE_CONFIG_DIR"), "parley", "unit", "resume", "root")
	work.Parley("unit", "resume", "root")
}
