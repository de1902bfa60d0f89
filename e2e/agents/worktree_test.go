//go:build agents

package agents

import (
	"testing"

	"github.com/parley/parley/internal/rig"
)

func TestARelativeAccountIsTheSameInAWorktree(t *testing.T) {
	b, m := codexSetUp{}.box(t)
	b = b.Init().With("CODEX_HOME=../home/.codex")
	m.On("codex", "In a pane", rig.Step{Run: `echo "pane has <$CODEX_HOME>"`})
	b.Parley("unit", "spawn", "--harness", "codex", "--worktree", "--brief", "In a pane.")
	m.Hears(t, "pane has <"+b.Path("~/.codex")+">")
	m.On("codex", "With no pane", rig.Step{Run: `echo "call has <$CODEX_HOME>"`})
	b.Parley("dispatch", "--harness", "codex", "--via", "headless", "--write", "--worktree", "--brief", "With no pane.")
	m.Hears(t, "call has <"+b.Path("~/.codex")+">")
}

func TestAWorkerFromASubdirectoryKeepsTheRootsDenyRules(t *testing.T) {
	b, m := rig.NewBox(t).WithAgents("claude")
	b.Write("pkg/code", "x\n")
	b.Write(".claude/settings.json", `{"permissions":{"deny":["Bash(echo:*)"]}}`)
	b.Repo().Init()
	for name, command := range map[string][]string{
		"headless": {"dispatch", "--via", "headless", "--write"},
		"pane":     {"unit", "spawn"},
	} {
		m.On("claude", "Try it "+name, rig.Step{Run: "echo " + name})
		b.In("pkg").Parley(append(command, "--harness", "claude", "--worktree", "--brief", "Try it "+name)...)
		m.Hears(t, "echo "+name+" has been denied")
	}
}

func TestResumeAfterTheStartingDirectoryIsRenamed(t *testing.T) {
	for _, name := range []string{"claude", "codex"} {
		t.Run(name, func(t *testing.T) {
			b, m := rig.NewBox(t).WithAgents(name)
			b.Write("pkg/api/code", "x\n")
			b.Repo().Init()
			m.On(name, "Remember.", rig.Step{Say: "a marigold"})
			b.In("pkg/api").Parley("unit", "spawn", "--harness", name, "--handle", "w", "--worktree", "--brief", "Remember.")
			reboot(b, "w")
			b.In(".parley/worktrees/w").Run("git", "mv", "pkg/api", "pkg/v2")
			b.Exits(0, rig.Stderr("has been made again"), "parley", "unit", "resume", "w")
			rig.Contains(t, m.Hears(t, "You have been resumed").All, "a marigold", "was moved or deleted")
		})
	}
}

func TestCodexWorksInAReftableRepository(t *testing.T) {
	b, m := rig.NewBox(t).Using(rig.RecentGit).WithAgents("codex")
	b.With("GIT_DEFAULT_REF_FORMAT=reftable").Repo()
	b.Run("test", "-d", ".git/reftable")
	b.Init()
	for name, command := range map[string][]string{
		"headless": {"dispatch", "--via", "headless", "--write"},
		"pane":     {"unit", "spawn"},
	} {
		m.On("codex", "Try it "+name, rig.Step{Run: `can=
			touch file && git add file && can="$can stage"
			git branch other && can="$can branch"
			echo "` + name + ` can: <${can# }>"`})
		result := b.Parley(append(command, "--harness", "codex", "--worktree", "--brief", "Try it "+name)...)
		rig.Contains(t, result.Text("notes.0"), "but not commit")
		rig.Contains(t, m.Hears(t, name+" can: <").New, name+" can: <stage>")
	}
}
