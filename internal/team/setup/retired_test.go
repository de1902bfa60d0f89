package setup

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parley/parley/internal/sys/harness"
)

// installOldSkill sets Claude Code up with a skill that this release does not have, and gives that skill's path.
func installOldSkill(t *testing.T) string {
	t.Helper()
	path := filepath.Join(scratchHome(t), ".claude/skills/parley-relay/SKILL.md")
	harnesses, err := install.harnesses()
	must(t, err)
	current, _, err := installations(harnesses[0])
	must(t, err)
	plan := install.plan(current, "parley")
	plan.Files = append(plan.Files, harness.File{Path: path, Content: "as installed"})
	var changes changeSet
	must(t, changes.install(current, plan))
	must(t, changes.apply(func(step) error { return nil }))
	return path
}

func TestAnUpgradeKeepsAnOldSkillThatMayHaveBeenEdited(t *testing.T) {
	for name, change := range map[string]func(t *testing.T, path string){
		"edited":     func(t *testing.T, path string) { must(t, os.WriteFile(path, []byte("my notes"), 0o600)) },
		"no receipt": func(t *testing.T, _ string) { must(t, os.RemoveAll(receiptDir())) },
	} {
		t.Run(name, func(t *testing.T) {
			path := installOldSkill(t)
			change(t, path)
			report, err := Run(upgrade)
			must(t, err)
			isNamed := slices.ContainsFunc(report.Steps, func(step string) bool { return strings.Contains(step, filepath.Dir(path)) })
			if !exists(path) || !isNamed {
				t.Fatalf("the skill is kept: %t; the steps are %q", exists(path), report.Steps)
			}
		})
	}
}

func TestARemovalWithNoReceiptTakesAnOldSkill(t *testing.T) {
	path := installOldSkill(t)
	must(t, os.RemoveAll(receiptDir()))
	mustRun(t, removal)
	if exists(path) {
		t.Fatal("the skill is still there")
	}
}
