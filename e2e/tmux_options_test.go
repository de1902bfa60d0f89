package e2e

import (
	"strings"
	"testing"

	"github.com/parley/parley/internal/rig"
)

func TestSpawnUnderTmuxOptions(t *testing.T) {
	for name, conf := range map[string]string{
		"destroy-unattached": "set -g destroy-unattached on",
		"lifetimes":          "set -s exit-empty off\nset -g remain-on-exit on\nset -g detach-on-destroy off",
		"shells":             "set -g default-command 'exit 3'\nset -g default-shell /bin/false",
		"names":              "set -g base-index 1\nset -g pane-base-index 1\nset -g renumber-windows on\nset -g allow-rename on",
		"sizes":              "set -g window-size smallest\nset -g default-size 20x5\nset -g aggressive-resize on",
		"an alias":           `set -s command-alias[99] 'new-window=new-window -c /'`,
		"hooks that print":   "set-hook -g after-new-session 'display -p hello'\nset-hook -g after-new-window 'display -p hello'",
		"hooks that split":   "set-hook -g after-new-session 'split-window sh'\nset-hook -g after-new-window 'split-window sh'",
		"hooks that fail": "set -g destroy-unattached on\n" +
			"set-hook -g after-new-session 'select-pane -t nope'\nset-hook -g after-new-window 'select-pane -t nope'",
		"a broken config": "set -g no-such-option on",
	} {
		t.Run(name, func(t *testing.T) {
			b := witnessBox(t)
			b.Write("~/.tmux.conf", conf+"\n")
			handles := []string{"first", "v1.2"} // One makes the session, and one a window in it.
			for _, handle := range handles {
				b.Parley("unit", "spawn", "--harness", "bot", "--handle", handle)
				b.Parley("mail", "send", "--to", handle, "--body", "b").Want(t, "deliveries.0.rung=true")
			}
			// tmux 3.7 refuses a name with a dot.
			if windows := b.Run("tmux", "list-windows", "-a", "-F", "#{window_name}"); windows != "first\nv1-2" {
				t.Errorf("the windows are %q", windows)
			}
			if strings.Contains(conf, "destroy-unattached") {
				rig.Contains(t, b.Run("tmux", "show-options", "-g", "destroy-unattached"), "unattached on")
			}
			for _, handle := range handles {
				b.Parley("unit", "close", handle)
			}
		})
	}
}

func TestTmuxOptionsThatCannotWorkAreNamed(t *testing.T) {
	spawn := []string{"parley", "unit", "spawn", "--harness", "bot"}
	t.Run("exit-unattached", func(t *testing.T) {
		b := witnessBox(t)
		b.Write("~/.tmux.conf", "set -s exit-unattached on\n")
		b.Exits(6, rig.Stderr("exit-unattached option is on", "hint: run parley from inside tmux"), spawn...)
	})
	t.Run("window-size", func(t *testing.T) {
		b := witnessBox(t)
		b.Write("~/.tmux.conf", "set -g window-size manual\n")
		if b.Try("tmux", "new-session", "-d").Code == 0 { // This release of tmux does not crash.
			b.Run(spawn...)
			return
		}
		b.Exits(6, rig.Stderr("window-size option is manual"), spawn...)

		b.Write("~/.tmux.conf", "")
		inside := insideTmux(b, b.Pane("sh"))
		b.Run("tmux", "set-option", "-g", "window-size", "manual")
		for _, caller := range []*rig.Box{b, inside} {
			caller.Exits(6, rig.Stderr("window-size option is manual"), spawn...)
		}
		b.Run("tmux", "has-session")
	})
	t.Run("no room", func(t *testing.T) {
		b := witnessBox(t)
		pane := b.Pane("sh")
		b.Run("tmux", "resize-window", "-t", pane, "-x", "40", "-y", "2")
		insideTmux(b, pane).Exits(6, rig.Stderr("too small to split", "hint: give --at tab"), append(spawn, "--at", "down")...)
	})
}

func insideTmux(b *rig.Box, pane string) *rig.Box {
	return b.With("TMUX_PANE="+pane, "TMUX="+b.Run("tmux", "display-message", "-p", "#{socket_path},#{pid},0"))
}

func TestTheInnerMultiplexerIsUsed(t *testing.T) {
	const spawn = "parley init --owner me >/dev/null; parley unit spawn --harness bot --format json >~/out; mv ~/out ~/spawned"
	spawnedIn := func(b *rig.Box) string {
		rig.Eventually(b.T, "spawn has ended", func() bool { return b.Exists("~/spawned") })
		return rig.ParseJSON(b.Read("~/spawned")).Text("pane")
	}
	t.Run("herdr inside tmux", func(t *testing.T) {
		b := witnessBox(t)
		b.Pane("sh")
		b.Pane("env", "HERDR_PANE_ID=w1:p0", "HERDR_SOCKET_PATH="+serveHerdr(b), shellNamed(b, "herdr"), "-c", spawn+"; sleep 60; true")
		rig.Contains(t, spawnedIn(b), "w1:p")
	})
	t.Run("tmux inside herdr", func(t *testing.T) {
		b := witnessBox(t)
		b = b.With("HERDR_PANE_ID=w1:p0", "HERDR_SOCKET_PATH="+serveHerdr(b))
		b.Run(shellNamed(b, "herdr"), "-c", `tmux new-session -d "$0"; exit $?`, spawn+"; sleep 60")
		rig.Contains(t, spawnedIn(b), "%")
	})
}
