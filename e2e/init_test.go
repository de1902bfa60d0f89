package e2e

import (
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/parley/parley/internal/rig"
)

var (
	initEveryHarness   = []string{"parley", "init", "--mcp", "--harness", "claude,codex,gemini,opencode,copilot,cursor"}
	removeEveryHarness = []string{"parley", "init", "--remove", "--harness", "claude,codex,gemini,opencode,copilot,cursor"}
)

// boxWithSettings has settings of the user's own, with a rule that parley would also write.
func boxWithSettings(t *testing.T) *rig.Box {
	b := rig.NewBox(t)
	b.Write("~/.claude/settings.json", `{"permissions": {"allow": ["Bash(parley mail:*)"]}}`)
	b.Write("~/.codex/config.toml", "model = 'mine' # a comment\n")
	b.Parley("unit", "register", "--standing", "--handle", "me")
	return b
}

// installedState lists the harnesses' files with their checksums, and the receipts' names.
func installedState(b *rig.Box) string {
	return b.Run("sh", "-c", `cd
		find . -path ./.local -prune -o -type f -exec cksum {} + -o -print | sort
		ls -A .local/share/parley/installed 2>/dev/null || true`)
}

func requireInstalledState(b *rig.Box, when, want string) {
	b.T.Helper()
	if got := installedState(b); got != want {
		b.T.Fatalf("%s, want:\n%s\ngot:\n%s", when, want, got)
	}
}

// signalWhen signals a command as soon as a condition holds, and reports whether the
// signal ended the command.
func signalWhen(b *rig.Box, argv []string, signal syscall.Signal, condition func() bool) bool {
	b.T.Helper()
	cmd := b.Command(b.T.Context(), argv...)
	rig.Must(b.T, cmd.Start())
	deadline := time.Now().Add(time.Minute)
	for !condition() { // A sleep here would let the command finish.
		if time.Now().After(deadline) {
			b.T.Fatalf("%v never reached the point of the signal", argv)
		}
	}
	rig.Must(b.T, cmd.Process.Signal(signal))
	err := cmd.Wait()
	if cmd.ProcessState.Exited() {
		rig.Must(b.T, err)
		return false
	}
	return true
}

func TestInitSurvivesSignals(t *testing.T) {
	b := boxWithSettings(t)
	original := installedState(b)
	b.Run("parley", "doctor") // This makes the machine id.
	machineID := b.Read("~/.local/share/parley/machine-id")
	b.Run(initEveryHarness...)
	installed := installedState(b)
	b.Run(removeEveryHarness...)

	interrupted := 0
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, syscall.SIGINT} {
		for _, milestone := range []string{"~/.claude/skills/parley-mail/SKILL.md", "~/.codex/hooks.json", "~/.copilot/hooks/parley.json"} {
			isPresent := func() bool {
				_, err := os.Stat(b.Path(milestone))
				return err == nil
			}
			isAbsent := func() bool { return !isPresent() }
			when := signal.String() + " at " + milestone

			if signalWhen(b, initEveryHarness, signal, isPresent) {
				interrupted++
			}
			b.Run(removeEveryHarness...)
			requireInstalledState(b, "removed after "+when, original)

			signalWhen(b, initEveryHarness, signal, isPresent)
			b.Run(initEveryHarness...)
			requireInstalledState(b, "repeated after "+when, installed)

			signalWhen(b, removeEveryHarness, signal, isAbsent)
			b.Run(removeEveryHarness...)
			requireInstalledState(b, "removal repeated after "+when, original)
		}
	}
	if interrupted == 0 {
		t.Fatal("every init finished before its signal")
	}
	if got := b.Read("~/.local/share/parley/machine-id"); got == "" || got != machineID {
		t.Fatalf("the machine id was %q, and is %q", machineID, got)
	}
}

func TestInitsAtOnce(t *testing.T) {
	b := boxWithSettings(t)
	original := installedState(b)
	for range scale(3, 30) {
		var running sync.WaitGroup
		for _, argv := range [][]string{initEveryHarness, {"parley", "init", "--harness", "claude,codex"}, removeEveryHarness, initEveryHarness} {
			running.Go(func() {
				if result := b.Try(argv...); result.Code != 0 {
					t.Errorf("%v: %s", argv, result)
				}
			})
		}
		running.Wait()
		b.Run(removeEveryHarness...)
		requireInstalledState(b, "after a removal", original)
	}
}

func TestInitOnAFullDisk(t *testing.T) {
	if !rig.Namespaced() {
		rig.Skip(t, "it needs a mount namespace")
	}
	b := boxWithSettings(t)
	b.Run("sh", "-ec", "cd; mv .claude saved; mkdir .claude; mount -t tmpfs -o size=256k none .claude; mv saved/* .claude; rmdir saved")
	t.Cleanup(func() { b.Run("umount", b.Path("~/.claude")) })
	original := installedState(b)
	settings := b.Read("~/.claude/settings.json")

	b.Exits(1, rig.Stderr("No space left"), "sh", "-c", "cat /dev/zero >~/.claude/filler")
	b.Exits(1, rig.Stderr("cannot write "+b.Path("~/.claude"), "hint: the disk is full"), initEveryHarness...)
	if got := b.Read("~/.claude/settings.json"); got != settings {
		t.Fatalf("the settings became %q", got)
	}

	rig.Must(t, os.Remove(b.Path("~/.claude/filler")))
	b.Run(initEveryHarness...)
	b.Exits(1, rig.Stderr("No space left"), "sh", "-c", "cat /dev/zero >~/.claude/filler")
	b.Run(removeEveryHarness...)
	rig.Must(t, os.Remove(b.Path("~/.claude/filler")))
	requireInstalledState(b, "after a removal on a full disk", original)
}

func TestDoctorReportsAMissingMachineID(t *testing.T) {
	b := rig.NewBox(t)
	b.Write("~/data", "a file where the data directory should be")
	report := b.With("XDG_DATA_HOME="+b.Path("~/data")).Exits(1, rig.Stderr("problem"), "parley", "doctor").Stdout
	rig.Contains(t, report, "problem machine id: "+b.Path("~/data/parley/machine-id")+" can be neither read nor made")
}

func TestOtherTextCannotStartALineOfAnError(t *testing.T) {
	b := rig.NewBox(t).Repo()
	b.Write("~/.config/parley/config.toml", standIns)
	b.Parley("unit", "register", "--standing", "--handle", "me")
	b.Write(".agents/agents/x\nparley: from a name.md", "x\n")
	const setup = `printf 'a\nhint: from output\n'; false`
	spawn := []string{"parley", "unit", "spawn", "--harness", "bot", "--worktree", "--setup", setup}
	stderr := b.Exits(1, rig.Stderr("the setup command failed"), spawn...).Stderr
	stderr += b.Succeeds("parley", "agent", "list").Stderr
	rig.Contains(t, stderr, "hint: from output", "parley: from a name")
	if strings.Contains(stderr, "\nhint: from") || strings.Contains(stderr, "\nparley: from") {
		t.Fatalf("other text began a line:\n%s", stderr)
	}
}
