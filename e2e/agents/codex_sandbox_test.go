//go:build agents

package agents

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/parley/parley/internal/rig"
)

// codexSetUp is one way of configuring Codex. In each text, MINE stands for a
// directory of the user's own.
type codexSetUp struct {
	top, tables string // go before and after the rest of config.toml
	profile     string // work.config.toml
	project     string // the repository's .codex/config.toml
	system      string // /etc/codex/config.toml
	args        string // in parley's settings
	untrusted   bool
}

const (
	ownRoots   = "[sandbox_workspace_write]\nwritable_roots = ['MINE']\n"
	ownProfile = "[permissions.own]\nextends = ':workspace'\n[permissions.own.filesystem]\n'MINE' = 'write'\n"
)

// box gives a repository with Codex set up in this way, before parley init.
func (s codexSetUp) box(t *testing.T) (*rig.Box, *rig.Model) {
	b, m := rig.NewBox(t).WithAgents("codex")
	rig.Must(t, os.Mkdir(b.Path("~/mine"), 0o755))
	write := func(name, content string) {
		b.Write(name, strings.ReplaceAll(content, "MINE", b.Path("~/mine")))
	}
	settings := b.Read("~/.codex/config.toml")
	if s.untrusted {
		settings = regexp.MustCompile(`\[projects.*\n.*\n`).ReplaceAllString(settings, "")
	}
	write("~/.codex/config.toml", s.top+"\n"+settings+s.tables)
	write("~/.codex/work.config.toml", s.profile)
	write("~/.config/parley/config.toml", "[harness.codex]\nargs = ["+s.args+"]\n")
	if s.project != "" {
		write(".codex/config.toml", s.project)
	}
	if s.system != "" {
		write("~/etc/codex/config.toml", s.system)
		overlayEtc(b, "codex")
	}
	return b.Repo(), m
}

// overlayEtc has a program of the box see ~/etc laid over /etc, in a mount namespace
// of its own.
func overlayEtc(b *rig.Box, program string) {
	b.T.Helper()
	if !rig.Namespaced() {
		rig.Skip(b.T, "it needs root, to mount over /etc")
	}
	link := b.Path("~/../bin/" + program)
	target, err := os.Readlink(link)
	if err != nil {
		target = rig.Tools() + "/" + program
	} else {
		rig.Must(b.T, os.Remove(link))
	}
	const wrapper = `#!/bin/sh
exec unshare --mount sh -ec 'mount -t overlay -o lowerdir=%s:/etc overlay /etc; exec %s "$@"' sh "$@"
`
	b.Write(link, fmt.Sprintf(wrapper, b.Path("~/etc"), target))
}

func TestCodexWorkerKeepsTheUsersSandbox(t *testing.T) {
	const (
		everything = "mine commit report"
		allButMine = "commit report"
		nothing    = ""
	)
	for name, c := range map[string]struct {
		codexSetUp
		can string
	}{
		"trusted":               {codexSetUp{tables: ownRoots}, everything},
		"untrusted":             {codexSetUp{tables: ownRoots, untrusted: true}, everything},
		"read-only":             {codexSetUp{top: "sandbox_mode = 'read-only'", tables: ownRoots}, nothing},
		"repeated flags":        {codexSetUp{args: "'--no-daemon', '-m', 'other', '--sandbox=workspace-write', '-s', 'read-only'"}, nothing},
		"roots in a flag":       {codexSetUp{args: `'-c', 'sandbox_workspace_write.writable_roots=["MINE"]'`}, everything},
		"read-only profile":     {codexSetUp{profile: "sandbox_mode = 'read-only'", args: "'--profile', 'work'"}, nothing},
		"roots in a profile":    {codexSetUp{profile: ownRoots, args: "'-pwork'"}, everything},
		"own permissions":       {codexSetUp{top: "default_permissions = 'own'", tables: ownProfile, untrusted: true}, everything},
		"workspace permissions": {codexSetUp{top: "default_permissions = ':workspace'"}, allButMine},
		"read-only permissions": {codexSetUp{top: "default_permissions = ':read-only'"}, nothing},
		"flag over permissions": {codexSetUp{top: "default_permissions = ':workspace'", args: "'-s', 'read-only'"}, nothing},
		"roots in a project":    {codexSetUp{project: ownRoots}, everything},
		"read-only project":     {codexSetUp{project: "sandbox_mode = 'read-only'"}, nothing},
		"untrusted project":     {codexSetUp{project: ownRoots, untrusted: true}, allButMine},
		"read-only system":      {codexSetUp{system: "sandbox_mode = 'read-only'"}, nothing},
		"system permissions":    {codexSetUp{system: "default_permissions = 'own'\n" + ownProfile}, everything},
	} {
		t.Run(name, func(t *testing.T) {
			b, m := c.box(t)
			b.Init()
			m.On("codex", "Try everything", rig.Step{Run: `can=
				touch ~/mine/file && can="$can mine"
				touch file && git add file && git commit -qm work && can="$can commit"
				echo finished | parley report --body-file - && can="$can report"
				echo "it can: <${can# }>"`})
			spawned := b.Try("parley", "unit", "spawn", "--harness", "codex", "--model", "mock-model", "--handle", "w", "--worktree",
				"--brief", "Try everything.")
			if c.untrusted {
				rig.Contains(t, spawned.Stderr, "at a dialog")
				panes := strings.Fields(b.Run("tmux", "list-panes", "-a", "-F", "#{pane_id}"))
				pane := panes[len(panes)-1] // The first is the user's own.
				b.Sees(pane, "rust")
				b.Run("tmux", "send-keys", "-t", pane, "Enter")
			} else if spawned.Code != 0 {
				t.Fatal(spawned)
			}
			rig.Contains(t, m.Hears(t, "it can: <").New, "it can: <"+c.can+">")
		})
	}
}

func TestAResumedCodexWorkerCanStillCommit(t *testing.T) {
	b, m := codexSetUp{}.box(t)
	b.Init().Parley("unit", "spawn", "--harness", "codex", "--handle", "w", "--worktree")
	b.Becomes("w", "idle")
	b.Run("tmux", "kill-server")
	b.Becomes("w", "exited")
	m.On("codex", "resumed", rig.Step{Run: `git commit -q --allow-empty -m work; echo "status $?"`})
	b.Parley("unit", "resume", "w")
	rig.Contains(t, m.Hears(t, "Process exited").New, "status 0")
}
