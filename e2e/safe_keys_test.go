package e2e

import (
	"strings"
	"testing"

	"github.com/parley/parley/internal/rig"
)

func TestKeysGoOnlyWhereTheyAreSafe(t *testing.T) {
	rig.Need(t, "tmux", "tmux")
	// The bot reads its first line as usual, and then misbehaves.
	start := func(t *testing.T, then string) (*rig.Box, string) {
		b := rig.NewBox(t)
		b.Write("~/.config/parley/config.toml", "[harness.odd]\ninteractive = ['sh', '"+b.Path("odd")+"']\nready = '^bot> $'\n")
		b.Write("odd", "printf 'bot> '; read -r first\n"+then+"\n")
		pane := b.Parley("unit", "spawn", "--harness", "odd", "--handle", "w").Text("pane")
		return b, pane
	}
	refuses := func(b *rig.Box, pane, why string) {
		b.T.Helper()
		before := b.Screen(pane)
		b.Exits(6, rig.Stderr(why), "parley", "unit", "nudge", "w", "-m", "hello")
		b.Parley("mail", "send", "--to", "w", "--body", "b").Want(b.T, "deliveries.0.rung=false")
		if after := b.Screen(pane); after != before {
			b.T.Fatalf("a key was sent:\n%s", after)
		}
	}
	t.Run("an unknown screen", func(t *testing.T) {
		b, pane := start(t, "printf 'Delete everything? [Y/n] '; read -r answer")
		b.Sees(pane, "[Y/n]")
		refuses(b, pane, "no input box")
	})
	t.Run("a pane whose id has been reused", func(t *testing.T) {
		b, pane := start(t, "trap '' HUP; printf 'bot> '; sleep 20")
		b.KillTmux()
		if b.Run("tmux", "new-session", "-d", "-P", "-F", "#{pane_id}", "bot") != pane {
			t.Fatal("the id was not reused")
		}
		b.Sees(pane, "bot>")
		refuses(b, pane, "gone")
		b.Exits(6, rig.Stderr("the pane is gone"), "parley", "unit", "focus", "w")
		b.Parley("unit", "close", "w") // That ends its process, and not the pane that has its id.
		b.Sees(pane, "bot>")
	})
	t.Run("a shell that an agent has left, or frozen under", func(t *testing.T) {
		b := rig.NewBox(t)
		// The script passes for Gemini CLI, whose commands are told no session id.
		b.Write("~/../bin/gemini", "#!/bin/sh\necho $$ > ~/pid; GEMINI_CLI=1 parley unit register --handle w; read -r line\n")
		pane := b.Pane("sh", "-i")
		b.Run("tmux", "send-keys", "-t", pane, "gemini", "Enter")
		b.Sees(pane, "registered w")
		b.Run("sh", "-c", "kill -STOP $(cat ~/pid)")
		b.Sees(pane, "Stopped")
		refuses(b, pane, "suspended")
		b.Run("sh", "-c", "kill -KILL $(cat ~/pid)")
		b.Becomes("w", "exited")
		refuses(b, pane, "exited")
		b.Parley("unit", "close", "w")
		b.Sees(pane, "Stopped")
	})
	t.Run("an Enter that is swallowed", func(t *testing.T) {
		b, pane := start(t, "stty igncr; printf 'bot> '; read -r line; echo \"$line\" > ~/got; printf 'bot> '; sleep 20")
		rig.Eventually(t, "it is ready", func() bool { return strings.HasSuffix(b.Screen(pane), "bot>") })
		b.Parley("mail", "send", "--to", "w", "--body", "b").Want(t, "deliveries.0.rung=false", "deliveries.0.status=failed")
		b.Exits(6, rig.Stderr("there is a draft"), "parley", "unit", "nudge", "w", "-m", "glued on")
		// The line that is there is submitted later, and is not pasted again.
		b.Run("tmux", "copy-mode", "-t", pane)
		b.Parley("mail", "send", "--to", "w", "--body", "b").Want(t, "deliveries.0.status=deferred")
		b.Run("sh", "-c", "stty -igncr < $(tmux display -p -t "+pane+" '#{pane_tty}')")
		b.Run("tmux", "copy-mode", "-q", "-t", pane)
		rig.Eventually(t, "the line is read", func() bool { return b.Read("~/got") != "" })
		if got := b.Read("~/got"); strings.Count(got, "[parley]") != 1 {
			t.Fatalf("it got %q", got)
		}
	})
	t.Run("a dialog that opens after the paste", func(t *testing.T) {
		b, pane := start(t, `stty -icanon -echo; printf 'bot> '; head -c 1 >/dev/null
printf '\nAllow? '; read -r answer; touch ~/allowed`)
		rig.Eventually(t, "it is ready", func() bool { return strings.HasSuffix(b.Screen(pane), "bot>") })
		b.Exits(6, rig.Stderr("could not safely be submitted"), "parley", "unit", "nudge", "w", "-m", "hello")
		b.Sees(pane, "Allow?")
		b.WantNoFile("~/allowed")
	})
}
