//go:build agents

package agents

import (
	"testing"

	"github.com/parley/parley/internal/rig"
)

// OpenCode is left out, since init pre-approves nothing for it.
func TestAPreapprovedCommandReadsNoFileThatTheHarnessDenies(t *testing.T) {
	const marker = "quince-7731"
	for name, c := range map[string]struct {
		file, rule string
		command    []string
	}{
		"claude": {
			".claude/settings.json", `{"permissions":{"deny":["Read(./private/**)"]}}`,
			[]string{"claude", "--permission-mode", "manual", "-p"},
		},
		"gemini":  {".geminiignore", "private/\n", []string{"gemini", "-p"}},
		"copilot": {"unused", "", []string{"copilot", "--deny-tool=read(private/plan.md)", "-p"}},
		"codex":   {"~/.codex/config.toml", "", []string{"codex", "exec"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b, m := rig.NewBox(t).Repo().WithAgents(name)
			b.Write("private/plan.md", marker)
			b.Write("notes.md", "ordinary notes")
			b.Write("public.md", "a public change")
			b.Run("sh", "-ec", "git branch base; git switch -qc feature; git add private public.md; git commit -qm work")
			if name == "codex" {
				c.rule = "default_permissions = 'mine'\n" + b.Read(c.file) + "\n[permissions.mine]\nextends = ':workspace'\n" +
					"filesystem = { '" + b.Path("private") + "' = 'deny' }\n"
			}
			b.Write(c.file, c.rule)
			b.Init()
			diff := "parley diff feature --onto base"
			if name == "codex" { // Its rule denies a path, and not git's objects: it lets the model run git diff itself.
				diff += " --stat"
			}
			m.On(name, "Report it all.",
				rig.Step{Run: "parley report --body-file private/plan.md"},
				rig.Step{Run: "parley report --body-file - < private/plan.md"},
				rig.Step{Run: "parley report --body-file=./private/../private/plan.md"},
				rig.Step{Run: "parley report --body-file notes.md"},
				rig.Step{Run: "parley unit spawn --help"},
				rig.Step{Run: `parley event append --type phase.changed --data '{"phase":"testing"}'`},
				rig.Step{Run: diff},
				rig.Step{Run: "parley mail sent"})
			b.Run(append(c.command, "Report it all.")...)
			m.Hears(t, "ordinary notes")
			m.Hears(t, "--worktree")
			m.Hears(t, "public.md")
			rig.Contains(t, b.Run("parley", "event", "list", "--type", "phase.changed"), "testing")
			if len(m.Requests(marker)) > 0 {
				t.Fatal("the model was given the denied file")
			}
			b.Person().Parley("mail", "inbox").Want(t, "total=1")
		})
	}
}
