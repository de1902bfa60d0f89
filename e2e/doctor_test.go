package e2e

import (
	"strings"
	"testing"

	"github.com/parley/parley/internal/rig"
)

func TestDoctorComparesVersions(t *testing.T) {
	for _, c := range []struct {
		program, script string
		code            int
		says            string
	}{
		{"tmux", "echo tmux 3.2a", 1, "problem tmux: 3.2a is too old"},
		{"tmux", "echo tmux 3.3a", 0, "ok      tmux: 3.3a"},
		{"tmux", "echo tmux next-3.10", 0, "ok      tmux: next-3.10"},
		{"claude", "echo '2.1.99 (Claude Code)'", 0, "note    claude version: 2.1.99 is older than any tested; tested with 2.1."},
		{"claude", "echo '10.0.0 (Claude Code)'", 0, "note    claude version: 10.0.0 is newer than any tested"},
		{"claude", "echo no such module >&2; exit 1", 1, "problem claude version: claude --version failed: exit status 1: no such module"},
		{"claude", "sleep 600", 0, "note    claude version: unknown: it did not answer within"},
	} {
		t.Run(c.script, func(t *testing.T) {
			t.Parallel()
			b := rig.NewBox(t)
			b.Write("~/../bin/"+c.program, "#!/bin/sh\n"+c.script+"\n")
			b.Parley("init", "--owner", "me")
			b.Exits(c.code, rig.Stdout(c.says), "parley", "doctor")
		})
	}
}

func TestDoctorGivesOneFixBeforeInit(t *testing.T) {
	b := rig.NewBox(t)
	b.Write("~/../bin/claude", "#!/bin/sh\necho '10.0.0 (Claude Code)'\n")
	report := b.Exits(1, rig.Stdout("problem owner", "problem claude"), "parley", "doctor").Stdout
	if strings.Count(report, "fix: parley init --owner NAME\n") != strings.Count("\n"+report, "\nproblem ") {
		t.Fatalf("the problems have different fixes:\n%s", report)
	}
	b.Parley("init", "--owner", "maintainer")
	b.Run("parley", "doctor")
}

func TestDoctorTriesALoginShell(t *testing.T) {
	for name, c := range map[string]struct {
		profile string
		code    int
		says    string
	}{
		"noisy":          {"echo /usr/bin/parley; printf 'no newline'; echo oops >&2; sleep 5 & false", 0, "ok      login shell: it finds"},
		"drops parley":   {"echo parley; PATH=/nowhere", 1, "-l does not find parley"},
		"another parley": {"PATH=$HOME/old:$PATH", 1, "-l finds another parley"},
		"exits":          {"exit 0", 1, "-l did not run a command"},
		"waits":          {"exec sleep 600", 1, "-l did not run a command: it did not answer within"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := rig.NewBox(t)
			b.Write("~/old/parley", "#!/bin/sh\n")
			b.Write("~/.profile", b.Read("~/.profile")+c.profile+"\n")
			b.Parley("init", "--owner", "me", "--harness", "codex")
			b.Exits(c.code, rig.Stdout(c.says), "parley", "doctor")
		})
	}
}

func TestDoctorLeavesWhatALoginProfileStarts(t *testing.T) {
	b := rig.NewBox(t)
	b.Write("~/.profile", b.Read("~/.profile")+"tmux new-session -d -s main sleep 60\n")
	b.Parley("init", "--owner", "me", "--harness", "claude")
	rig.Contains(t, b.Run("parley", "doctor"), "ok      login shell")
	b.Run("tmux", "has-session", "-t", "main")
}

func TestDoctorReadsTheEnvInClaudeCodesSettings(t *testing.T) {
	for _, variable := range []string{"CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"} {
		b := rig.NewBox(t)
		b.Write("~/.claude/settings.json", `{"env":{"`+variable+`":"1"}}`)
		b.Parley("init", "--owner", "me", "--harness", "claude")
		b.Exits(1, rig.Stdout("problem claude hooks: "+variable, "remove it from env in"), "parley", "doctor")
	}
}
