package setup

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parley/parley/internal/sys/harness"
)

const (
	mailSkill    = ".claude/skills/parley-mail/SKILL.md"
	relaySkill   = ".claude/skills/parley-relay/SKILL.md"
	codexRules   = ".codex/rules/parley.rules"
	earlierWords = "Words of an earlier release.\n"
	userWords    = "My own notes.\n"
)

// installEarlier sets harnesses up as a release would whose files all end in other words, and which has the retired skill.
func installEarlier(t *testing.T, words string, names ...string) {
	t.Helper()
	harnesses, err := Options{Harnesses: names}.harnesses()
	must(t, err)
	for _, h := range harnesses {
		current, _, err := installations(h)
		must(t, err)
		plan := install.plan(current, "parley")
		plan.Files = append(plan.Files, harness.File{Path: skillPath(plan, retiredSkill)})
		for i := range plan.Files {
			plan.Files[i].Content += words
		}
		var changes changeSet
		must(t, changes.install(current, plan))
		must(t, changes.apply(func(step) error { return nil }))
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func write(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.WriteFile(path, []byte(content), 0o600))
}

// linesAbout makes a run, and gives the steps that mention a phrase.
func linesAbout(t *testing.T, o Options, phrase string) []string {
	t.Helper()
	report, err := Run(o)
	must(t, err)
	return slices.DeleteFunc(report.Steps, func(step string) bool { return !strings.Contains(step, phrase) })
}

func requireUpgraded(t *testing.T, when, home string) {
	t.Helper()
	for path, content := range snapshot(t, home) {
		if strings.Contains(content, "earlier release") {
			t.Fatalf("%s: %s is not upgraded", when, path)
		}
	}
}

func TestAnEditedSkillIsKept(t *testing.T) {
	for _, skill := range []string{mailSkill, relaySkill} {
		for name, o := range map[string]Options{"upgrade": upgrade, "removal": removal} {
			for _, hasReceipt := range []bool{true, false} {
				t.Run(fmt.Sprint(skill, name, hasReceipt), func(t *testing.T) {
					path := filepath.Join(scratchHome(t), skill)
					installEarlier(t, earlierWords, "claude")
					edited := read(t, path) + userWords
					write(t, path, edited)
					mustRun(t, install)
					if !hasReceipt {
						must(t, os.RemoveAll(receiptDir()))
					}
					lines := linesAbout(t, o, filepath.Dir(path))
					if len(lines) != 1 || read(t, path) != edited {
						t.Fatalf("the user is told %q, and the skill is %q", lines, read(t, path))
					}
				})
			}
		}
	}
}

func TestAKeptSkillDoesNotMakeASecondRemovalTakeTheUsersRules(t *testing.T) {
	home := scratchHome(t)
	mustRun(t, install)
	write(t, filepath.Join(home, mailSkill), userWords)
	mustRun(t, removal)
	mustRun(t, removal)
	if got := read(t, filepath.Join(home, ".claude/settings.json")); got != userSettings {
		t.Fatalf("the settings are %s", got)
	}
}

func TestASkillIsUpgradedOnceItsEditIsUndone(t *testing.T) {
	home := scratchHome(t)
	path := filepath.Join(home, mailSkill)
	installEarlier(t, earlierWords, "claude")
	original := read(t, path)
	write(t, path, userWords)
	mustRun(t, upgrade)
	write(t, path, original)
	mustRun(t, upgrade)
	requireUpgraded(t, "after the edit was undone", home)
}

func TestOtherLineEndingsAreNoEdit(t *testing.T) {
	home := scratchHome(t)
	installEarlier(t, earlierWords, "claude", "codex")
	for _, name := range []string{mailSkill, relaySkill, codexRules} {
		path := filepath.Join(home, name)
		write(t, path, "\ufeff"+strings.ReplaceAll(strings.TrimSpace(read(t, path)), "\n", "\r\n"))
	}
	mustRun(t, upgrade)
	requireUpgraded(t, "after a save with CRLF", home)
}

func TestSkillsThatAreSharedThroughALink(t *testing.T) {
	home := scratchHome(t)
	must(t, os.MkdirAll(filepath.Join(home, ".codex/skills"), 0o700))
	must(t, os.Symlink("../.codex/skills", filepath.Join(home, ".claude/skills")))
	installEarlier(t, earlierWords, "claude")
	installEarlier(t, "More words of an earlier release.\n", "codex")
	path := filepath.Join(home, mailSkill)
	write(t, path, userWords)

	// Codex's set-up wrote the skills last, and its receipt goes.
	mustRun(t, Options{Harnesses: []string{"codex"}, Hub: "/hub", Remove: true})
	lines := linesAbout(t, upgrade, "edited")
	if len(lines) != 1 || read(t, path) != userWords {
		t.Fatalf("the user is told %q, and the skill is %q", lines, read(t, path))
	}
}

func TestAnInterruptedRunLosesNoEditAndInventsNone(t *testing.T) {
	home := scratchHome(t)
	skill := filepath.Join(home, mailSkill)
	for _, o := range []Options{upgrade, removal} {
		for n := 0; ; n++ {
			resetHome(t, home)
			installEarlier(t, earlierWords, "claude", "codex")
			write(t, skill, userWords)
			write(t, filepath.Join(home, codexRules), userWords)
			if runUntil(t, o, n) == "" {
				break
			}
			mustRun(t, o)
			copies, err := filepath.Glob(filepath.Join(copyDir(), "*"))
			must(t, err)
			if len(copies) != 1 || read(t, copies[0]) != userWords || read(t, skill) != userWords {
				t.Fatalf("killed before step %d: the copies are %q, and the skill is %q", n, copies, read(t, skill))
			}
			for path, content := range snapshot(t, home) {
				if filepath.Dir(path) != receiptDir() && strings.Contains(content, earlierWords) {
					t.Fatalf("killed before step %d: %s was taken for edited", n, path)
				}
			}
		}
	}
}

func TestAnEditedRulesFileIsCopiedAndReplaced(t *testing.T) {
	path := filepath.Join(scratchHome(t), codexRules)
	mustRun(t, install)
	original := read(t, path)
	write(t, path, userWords)
	lines := linesAbout(t, install, path)
	if len(lines) != 1 || read(t, path) != original {
		t.Fatalf("the user is told %q, and the rules are %q", lines, read(t, path))
	}
	if _, saved, _ := strings.Cut(lines[0], " is kept as "); read(t, saved) != userWords {
		t.Fatalf("the copy is %q", read(t, saved))
	}
}
