package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/text"
)

// mentionsOfParley lists what in a directory names parley, or is named after it.
func mentionsOfParley(b *rig.Box, dir string) string {
	return b.Run("sh", "-c", `test -d "$0" || exit 0; cd "$0"; grep -rl parley .; find . -name '*parley*'`, b.Path(dir))
}

func TestEachAccountKeepsItsSetUp(t *testing.T) {
	for name, variable := range map[string]string{
		"claude": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME", "gemini": "GEMINI_CLI_HOME", "copilot": "COPILOT_HOME",
	} {
		t.Run(name, func(t *testing.T) {
			b := rig.NewBox(t)
			work := b.With(variable + "=" + b.Path("~/work"))
			b.Parley("init", "--owner", "me", "--harness", name)
			installed := mentionsOfParley(b, "~/."+name)
			rig.Contains(t, installed, "SKILL.md")
			keepsDefault := func(after string) {
				t.Helper()
				if now := mentionsOfParley(b, "~/."+name); now != installed {
					t.Fatalf("after %s the default account has:\n%s", after, now)
				}
			}
			work.Parley("init")
			keepsDefault("init for another")

			skill, _, _ := strings.Cut(b.Run("find", b.Path("~/work"), "-name", "SKILL.md"), "\n")
			rig.Must(t, os.Remove(skill))
			b.Exits(1, rig.Stdout("fix: "+variable+"="+b.Path("~/work")+" parley init --harness "+name), "parley", "doctor")

			rig.Contains(t, work.Run("parley", "init", "--remove"), "still set up in "+b.Path("~/."+name),
				"env -u "+variable+" parley init --remove")
			keepsDefault("removing another")

			work.Parley("init")
			b.Parley("init", "--remove")
			if left := mentionsOfParley(b, "~/work") + mentionsOfParley(b, "~/."+name); left != "" {
				t.Fatalf("--remove left:\n%s", left)
			}
		})
	}
}

func TestAccountsThatShareFiles(t *testing.T) {
	b := rig.NewBox(t)
	b.Write("~/.claude/settings.json", "{}\n")
	b.Run("sh", "-ec", "cd; mkdir work .claude/skills; ln -s ../.claude/settings.json ../.claude/skills work; ln -s .claude alias")
	b.Parley("init", "--owner", "me", "--harness", "claude")
	installed := b.Read("~/.claude/settings.json")
	for _, dir := range []string{"~/work", "~/alias"} {
		b.With("CLAUDE_CONFIG_DIR=" + b.Path(dir)).Parley("init")
		if now := b.Read("~/.claude/settings.json"); now != installed {
			t.Fatalf("init for %s made the settings:\n%s", dir, now)
		}
	}
	b.Parley("init", "--remove")
	if left := mentionsOfParley(b, "~/.claude"); left != "" {
		t.Fatalf("--remove left:\n%s", left)
	}
}

func TestRemovingANamedAccountLeavesOtherHarnesses(t *testing.T) {
	b := rig.NewBox(t)
	codex := b.With("CODEX_HOME=" + b.Path("~/codex-work"))
	b.Parley("init", "--owner", "me", "--harness", "claude")
	b.With("CLAUDE_CONFIG_DIR="+b.Path("~/work")).Parley("init", "--harness", "claude")
	codex.Parley("init", "--harness", "codex")
	said := codex.Run("parley", "init", "--remove")
	for _, dir := range []string{"~/.claude", "~/work"} {
		rig.Contains(t, mentionsOfParley(b, dir), "settings.json", "SKILL.md")
		rig.Contains(t, said, "still set up in "+b.Path(dir))
	}
	if left := mentionsOfParley(b, "~/codex-work"); left != "" {
		t.Fatalf("--remove left:\n%s", left)
	}
}

func TestSharedFilesStayUntilTheLastAccountGoes(t *testing.T) {
	for _, order := range [][]string{{"~/work", "~/.claude"}, {"~/.claude", "~/work"}} {
		b := rig.NewBox(t)
		b.Write("~/.claude/settings.json", "{}\n")
		b.Run("sh", "-ec", "cd; mkdir work .claude/skills; ln -s ../.claude/settings.json ../.claude/skills work")
		account := func(dir string) *rig.Box { return b.With("CLAUDE_CONFIG_DIR=" + b.Path(dir)) }
		b.Parley("init", "--owner", "me", "--harness", "claude")
		account("~/work").Parley("init")
		state := func() string { return b.Read("~/.claude/settings.json") + mentionsOfParley(b, "~/.claude") }
		installed := state()

		said := account(order[0]).Run("parley", "init", "--remove")
		if now := state(); now != installed {
			t.Fatalf("removing %s left the other with:\n%s", order[0], now)
		}
		rig.Contains(t, said, "shares files with "+b.Path(order[1]))
		account(order[1]).Parley("init", "--remove")
		if now := state(); now != "{}\n" {
			t.Fatalf("removing %v left:\n%s", order, now)
		}
	}
}

func TestAnInterruptedInitIsRemovedWhole(t *testing.T) {
	const codexSettings = "default_permissions = 'own'\n[permissions.own]\nextends = ':workspace'\n"
	for _, isRerun := range []bool{true, false} {
		b := rig.NewBox(t)
		b.Write("~/.claude/settings.json", "{}\n")
		b.Write("~/.codex/config.toml", codexSettings)
		rig.Must(t, os.Symlink(b.Path("~/missing/dir"), b.Path("~/.copilot")))
		setUp := []string{"parley", "init", "--owner", "me", "--harness", "claude,codex,copilot"}
		b.Exits(1, rig.Stderr("hooks/parley.json: mkdir"), setUp...)
		rig.Contains(t, b.Read("~/.claude/settings.json"), "Bash(parley")
		rig.Must(t, os.Remove(b.Path("~/.copilot")))
		if isRerun {
			b.Run(setUp...)
		}
		b.Parley("init", "--remove")
		if now := b.Read("~/.claude/settings.json") + b.Read("~/.codex/config.toml"); now != "{}\n"+codexSettings {
			t.Fatalf("--remove left:\n%s", now)
		}
	}
}

func TestRemovalFromReformattedCodexSettings(t *testing.T) {
	b := rig.NewBox(t)
	const file = "~/.codex/config.toml"
	b.Write(file, "default_permissions = 'own'\n[permissions.own]\nextends = ':workspace'\n")
	b.Parley("init", "--owner", "me", "--harness", "codex", "--mcp")
	reformat := strings.NewReplacer(`"write"`, `'write' # my note`, " = ", "   = ", `"`, "'")
	b.Write(file, reformat.Replace(b.Read(file))+"# another note\n")
	b.Parley("init", "--remove")
	left := b.Read(file)
	rig.Contains(t, left, "':workspace'", "# my note", "# another note")
	if strings.Contains(left, b.Home) || strings.Contains(left, "parley") || strings.Contains(left, "'write'") {
		t.Fatalf("--remove left:\n%s", left)
	}
}

func TestAHookVouchesOnlyForItsAccount(t *testing.T) {
	b := rig.NewBox(t)
	work := b.With("CLAUDE_CONFIG_DIR=" + b.Path("~/work"))
	b.Parley("init", "--owner", "me", "--harness", "claude")
	work.Parley("init")
	work.Run("fire", "s1", "Stop")
	work.Run("fire", "s1", "SessionEnd") // A live session with no pane could not be woken.
	rig.Contains(t, b.Run("parley", "doctor"),
		"claude ("+b.Path("~/work")+"): hooks last fired",
		"claude ("+b.Path("~/.claude")+"): hooks and skills are installed, but no hook has fired yet")
}

// firstReleaseHooks gives hooks the form that the first release installed, in which none waited. That release
// had no PreToolUse hook, so that one is left as it is.
func firstReleaseHooks(s string) string {
	s = strings.NewReplacer(" --wait", "", "604800", "10").Replace(s)
	braced := regexp.MustCompile(`"\{ ([^"]*); \}"`)
	return braced.ReplaceAllStringFunc(s, func(command string) string {
		if strings.Contains(command, "PreToolUse") {
			return command
		}
		return braced.ReplaceAllString(command, `"$1"`)
	})
}

// asFirstRelease rewrites the set-up in ~/work as that release left it, with one receipt
// that names no account.
func asFirstRelease(b *rig.Box) {
	b.T.Helper()
	dir := b.Path("~/.local/share/parley/installed")
	file := filepath.Join(dir, b.Run("ls", dir))
	receipt := rig.ParseJSON(firstReleaseHooks(b.Read(file))).Value.(map[string]any)
	delete(receipt, "account")
	delete(receipt, "home")
	rig.Must(b.T, os.Remove(file))
	b.Write(filepath.Join(dir, "claude.json"), text.JSON(receipt))
	b.Write("~/work/settings.json", firstReleaseHooks(b.Read("~/work/settings.json")))
}

func TestSetUpOfTheFirstRelease(t *testing.T) {
	begin := func(t *testing.T) (b, work *rig.Box, wanted string) {
		b = rig.NewBox(t)
		work = b.With("CLAUDE_CONFIG_DIR=" + b.Path("~/work"))
		b.Write("~/work/settings.json", "{}\n")
		work.Parley("init", "--owner", "me", "--harness", "claude")
		wanted = b.Read("~/work/settings.json")
		asFirstRelease(b)
		return b, work, wanted
	}
	has := func(b *rig.Box, wanted string) {
		b.T.Helper()
		if now := b.Read("~/work/settings.json"); now != wanted {
			b.T.Fatalf("want:\n%s\ngot:\n%s", wanted, now)
		}
	}
	t.Run("its receipt stays with its account", func(t *testing.T) {
		b, work, wanted := begin(t)
		b.Parley("init")
		has(b, firstReleaseHooks(wanted))
		b.Exits(1, rig.Stdout("fix: CLAUDE_CONFIG_DIR="+b.Path("~/work")+" parley init"), "parley", "doctor")
		work.Parley("init")
		has(b, wanted)
	})
	t.Run("it is removed", func(t *testing.T) {
		b, _, _ := begin(t)
		b.Parley("init", "--remove")
		has(b, "{}\n")
	})
	t.Run("its hooks are replaced with no receipt", func(t *testing.T) {
		b, work, wanted := begin(t)
		rig.Must(t, os.RemoveAll(b.Path("~/.local/share/parley/installed")))
		work.Parley("init", "--harness", "claude")
		has(b, wanted)
	})
}
