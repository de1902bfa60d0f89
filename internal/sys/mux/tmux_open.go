package mux

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
)

// detachedSession holds the panes that are opened from outside a multiplexer.
const detachedSession = "parley"

// literal keeps tmux from reading s as a format, or as the end of a command.
func literal(s string) string {
	return strings.NewReplacer("#", "##", ";", "#{l:;}").Replace(s)
}

// windowName leaves out the two characters that tmux 3.7 refuses in one.
func windowName(title string) string {
	return literal(strings.NewReplacer(".", "-", ":", "-").Replace(title))
}

func (t tmux) open(ctx context.Context, beside Pane, script string, l Launch) (Pane, error) {
	t.env = l.Env
	client, err := exec.LookPath("tmux")
	if err != nil {
		return Pane{}, fault.New(fault.Unconfirmed, "tmux is not installed").WithHint("install tmux, or use: parley dispatch --via headless")
	}
	o := opener{tmux: t, server: beside.Server, client: client, script: script}
	var pane Pane
	switch {
	case beside.IsZero():
		pane, err = o.inDetachedSession(ctx, windowName(l.Title))
	case l.At == Right:
		pane, err = o.split(ctx, "-h", beside)
	case l.At == Down:
		pane, err = o.split(ctx, "-v", beside)
	default:
		pane, err = o.inSessionOf(ctx, beside, windowName(l.Title))
	}
	if err != nil {
		return Pane{}, err
	}
	// tmux shows the errors in its config, and a hook's output, in a mode that takes the
	// pane's keys until a person leaves it.
	_, _ = t.run(ctx, pane.Server, "", "copy-mode", "-q", "-t", pane.ID) // If the pane is gone, bind says so.
	pane.Token, err = t.bind(ctx, pane)
	return pane, err
}

// opener makes the pane for one launch script.
type opener struct {
	tmux
	server string // its socket, or empty for the user's default
	client string // the path of the tmux program
	script string
}

func (o opener) inDetachedSession(ctx context.Context, name string) (Pane, error) {
	if err := o.checkWindowSize(ctx); err != nil {
		return Pane{}, err
	}
	const session = "=" + detachedSession + ":"
	var err error
	// Another process may be making the session, or its last pane be closing.
	for range 5 {
		var pane Pane
		pane, err = o.create(ctx, []string{"new-window", "-n", name, "-t", session})
		if err == nil {
			return pane, nil
		}
		// In the same request, since tmux destroys the session as soon as this client has left.
		pane, err = o.create(ctx, []string{"new-session", "-s", detachedSession, "-n", name, "-x", "160", "-y", "50"},
			";", "set-option", "-t", session, "destroy-unattached", "off")
		if optionErr := o.checkServerStays(ctx); optionErr != nil {
			return Pane{}, optionErr
		}
		if err == nil {
			return pane, nil
		}
	}
	return Pane{}, fault.New(fault.Unconfirmed, "tmux could not start a detached session: %w", err).
		WithHint("see that tmux new-session -d works with your tmux.conf, or run parley from inside tmux")
}

func (o opener) inSessionOf(ctx context.Context, beside Pane, name string) (Pane, error) {
	if err := o.checkWindowSize(ctx); err != nil {
		return Pane{}, err
	}
	out, err := o.run(ctx, o.server, "", "display-message", "-p", "-t", beside.ID, "#{session_id}")
	if err != nil {
		return Pane{}, err
	}
	session, _, _ := strings.Cut(out, "\n")
	return o.create(ctx, []string{"new-window", "-n", name, "-t", session + ":"})
}

func (o opener) split(ctx context.Context, direction string, beside Pane) (Pane, error) {
	pane, err := o.create(ctx, []string{"split-window", direction, "-t", beside.ID})
	if err != nil && strings.Contains(err.Error(), "no space") {
		return Pane{}, fault.New(fault.Unconfirmed, "this pane is too small to split (%w)", err).WithHint("give --at tab, or make the pane larger")
	}
	return pane, err
}

// paneFormat describes a pane on a line that no hook's output would be taken for.
const (
	paneLabel  = "parley-pane "
	paneFormat = paneLabel + "#{pane_id} #{socket_path}"
)

// create runs a command that makes a pane, with any more in the same request.
func (o opener) create(ctx context.Context, command []string, more ...string) (Pane, error) {
	program := []string{
		"-d", "-P", "-F", paneFormat, "--", "/bin/sh", "-c",
		// Set from inside, it holds before the program can fail, and then leaves
		// the program's last words on the screen.
		`"$1" set-option -p -t "$TMUX_PANE" remain-on-exit failed; exec /bin/sh "$0"`, o.script, o.client,
	}
	out, err := o.run(ctx, o.server, "", slices.Concat(command, program, more)...)
	if err != nil {
		// A hook of the user's that fails makes the request fail, though the pane was made.
		runsScript := "#{m:*" + filepath.Base(o.script) + "[!0-9]*,#{pane_start_command}}"
		out, _ = o.run(ctx, o.server, "", "list-panes", "-a", "-f", runsScript, "-F", paneFormat) // The first error is the one to tell.
	}
	for line := range strings.SplitSeq(out, "\n") {
		if facts, ok := strings.CutPrefix(line, paneLabel); ok {
			id, server, _ := strings.Cut(facts, " ")
			return Pane{Mux: "tmux", ID: id, Server: server}, nil
		}
	}
	if err == nil {
		err = errors.New("tmux made no pane for " + command[0] + "; a command-alias may have replaced it")
	}
	return Pane{}, err
}
