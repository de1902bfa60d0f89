//go:build agents

package agents

import (
	"testing"

	"github.com/parley/parley/internal/rig"
)

func TestASandboxedCodexTakesATaskAndGivesNoCheck(t *testing.T) {
	b, m := codexSetUp{}.box(t)
	b.Init()
	b.Parley("task", "add", "Write a file", "--check", "test -f file")
	m.On("codex", "Take a task", rig.Step{Run: `parley task claim && touch file && git add file && git commit -qm work &&
		parley task submit; parley task add More; echo "add: <$?>"`})
	b.Parley("unit", "spawn", "--harness", "codex", "--handle", "w", "--worktree", "--brief", "Take a task.")
	rig.Contains(t, m.Hears(t, "add: <").New, "submitted t1", "add: <5>")

	const addBoth = `parley task add Plain --id plain; parley task add Checked --id checked --check true; echo "checked: <$?>"`
	m.On("codex", "Plan it", rig.Step{Run: addBoth})
	b.Run("codex", "exec", "--sandbox", "workspace-write", "Plan it.")
	rig.Contains(t, m.Hears(t, "checked: <").New, "added plain", "this command is inside a sandbox", "checked: <5>")
	b.Parley("land", "t1")
	b.Parley("task", "list").Want(t, "tasks.0.state=landed", "tasks.1.id=plain", "!tasks.2")
}
