package mux

import (
	"context"
	"os/exec"
	"slices"
	"strings"
)

// detachedSession holds the panes that are opened from outside a multiplexer.
const detachedSession = "parley"

// literal keeps tmux from reading s as a format, or as the end of a command.
func literal(s string) string {
	return strings.NewReplacer("#", "##", ";", "#{l:;}").Replace(s)
}

func (t tmux) open(ctx context.Context, beside Pane, script string, l Launch) (Pane, error) {
	t.env = l.Env
	program := []string{
		"-d", "-P", "-F", "#{pane_id} #{socket_path}", "--", "/bin/sh", "-c",
		// Set from inside, it holds before the program can fail, and then leaves
		// the program's last words on the screen.
		`"$1" set-option -p -t "$TMUX_PANE" remain-on-exit failed; exec /bin/sh "$0"`, script,
	}
	client, err := exec.LookPath("tmux")
	if err != nil {
		return Pane{}, err
	}
	create := func(args ...string) (string, error) {
		return t.run(ctx, beside.Server, "", slices.Concat(args, program, []string{client})...)
	}
	var out string
	switch title := literal(l.Title); {
	case beside.IsZero():
		// Another process may be making the session, or its last pane be closing.
		for range 5 {
			if out, err = create("new-window", "-n", title, "-t", "="+detachedSession+":"); err == nil {
				break
			}
			if out, err = create("new-session", "-s", detachedSession, "-n", title, "-x", "160", "-y", "50"); err == nil {
				break
			}
		}
	case l.At == Right:
		out, err = create("split-window", "-h", "-t", beside.ID)
	case l.At == Down:
		out, err = create("split-window", "-v", "-t", beside.ID)
	default:
		if out, err = t.run(ctx, beside.Server, "", "display-message", "-p", "-t", beside.ID, "#{session_id}"); err == nil {
			out, err = create("new-window", "-n", title, "-t", out+":")
		}
	}
	if err != nil {
		return Pane{}, err
	}
	pane := Pane{Mux: "tmux"}
	pane.ID, pane.Server, _ = strings.Cut(out, " ")
	pane.Token, err = t.bind(ctx, pane)
	return pane, err
}
