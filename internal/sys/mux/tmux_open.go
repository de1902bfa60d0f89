package mux

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
)

// detachedSession holds the panes that are opened from outside a multiplexer.
const detachedSession = "parley"

// escapeFormat keeps tmux from reading s as a format, or as the end of a command.
func escapeFormat(s string) string {
	return strings.NewReplacer("#", "##", ";", "#{l:;}").Replace(s)
}

// windowName leaves out the two characters that tmux 3.7 refuses in a window's name.
func windowName(title string) string {
	return escapeFormat(strings.NewReplacer(".", "-", ":", "-").Replace(title))
}

func (t tmux) open(ctx context.Context, beside Pane, script string, l Launch) (Pane, error) {
	t.env = l.Env
	client, err := exec.LookPath("tmux")
	if err != nil {
		return Pane{}, fault.New(fault.Unconfirmed, "tmux is not installed").
			WithHint("install tmux, or use: parley dispatch --via headless")
	}
	o := opener{tmux: t, server: beside.Server, client: client, script: script, token: l.Token, remainOnExit: "failed"}
	if l.KeepDead {
		o.remainOnExit = "on"
	}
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
		return pane, err
	}
	// tmux shows the errors in its config, and a hook's output, in a mode that takes the
	// pane's keys until a person leaves it.
	_, _ = t.run(ctx, pane.Server, "copy-mode", "-q", "-t", pane.ID) // If the pane is gone, bindTo says so.
	_, err = t.bindTo(ctx, pane, l.Token)
	return pane, err
}

// opener makes the pane for one launch script.
type opener struct {
	tmux
	server       string // the server's socket, or empty for the user's default
	client       string // the path of the tmux program
	script       string
	token        string
	remainOnExit string // the value of the pane's option
}

func (o opener) inDetachedSession(ctx context.Context, name string) (Pane, error) {
	if err := o.checkWindowSize(ctx); err != nil {
		return Pane{}, err
	}
	const (
		session  = "=" + detachedSession + ":"
		attempts = 5 // Another process may be making the session, or its last pane may be closing.
	)
	newWindow := []string{"new-window", "-n", name, "-t", session}
	newSession := []string{"new-session", "-s", detachedSession, "-n", name, "-x", "160", "-y", "50"}
	// This goes in the same request, since tmux may destroy the session as soon as the client leaves.
	keepSession := []string{";", "set-option", "-t", session, "destroy-unattached", "off"}

	var lastErr error
	for range attempts {
		if pane, err := o.create(ctx, newWindow); err == nil {
			return pane, nil
		}
		pane, createErr := o.create(ctx, newSession, keepSession...)
		// A user's option explains a failure better than tmux's own error, so it is checked first.
		if err := o.checkServerStays(ctx); err != nil {
			return pane, err
		}
		if createErr == nil {
			return pane, nil
		}
		lastErr = createErr
	}
	return Pane{}, fault.New(fault.Unconfirmed, "tmux could not start a detached session: %w", lastErr).
		WithHint("see that tmux new-session -d works with your tmux.conf, or run parley from inside tmux")
}

func (o opener) inSessionOf(ctx context.Context, beside Pane, name string) (Pane, error) {
	if err := o.checkWindowSize(ctx); err != nil {
		return Pane{}, err
	}
	output, err := o.run(ctx, o.server, "display-message", "-p", "-t", beside.ID, "#{session_id}")
	if err != nil {
		return Pane{}, err
	}
	session, _, _ := strings.Cut(output, "\n")
	return o.create(ctx, []string{"new-window", "-n", name, "-t", session + ":"})
}

func (o opener) split(ctx context.Context, direction string, beside Pane) (Pane, error) {
	pane, err := o.create(ctx, []string{"split-window", direction, "-t", beside.ID})
	if err != nil && strings.Contains(err.Error(), "no space") {
		return Pane{}, fault.New(fault.Unconfirmed, "this pane is too small to split (%w)", err).
			WithHint("give --at tab, or make the pane larger")
	}
	return pane, err
}

// paneStartup is the shell command of a new pane: $0 is the launch script, $1 is tmux and $2
// is the token. It sets the pane's options from inside, so that they hold before the program
// starts. $4 is the value for remain-on-exit.
const paneStartup = `"$1" set-option -p -t "$TMUX_PANE" remain-on-exit "$4" ";" set-option -p -t "$TMUX_PANE" @parley "$2"; ` +
	`exec /bin/sh "$0"`

// create runs a command that makes a pane, followed by any more in the same request.
func (o opener) create(ctx context.Context, command []string, more ...string) (Pane, error) {
	if ctx.Err() != nil {
		return Pane{}, context.Cause(ctx)
	}
	ctx, cancel := uninterruptible(ctx)
	defer cancel()
	flags := []string{"-d", "-P", "-F", paneFormat, "--"}
	program := []string{"/bin/sh", "-c", paneStartup, o.script, o.client, o.token, tokenArgument(o.token), o.remainOnExit}
	output, err := o.run(ctx, o.server, slices.Concat(command, flags, program, more)...)
	if err != nil {
		// The pane may exist all the same: a user's tmux hook failed, or Ctrl-C ended the client.
		if pane, findErr := o.find(ctx, Pane{Server: o.server, Token: o.token}); findErr == nil {
			return pane, nil
		}
		return Pane{}, err
	}
	pane, found := parsePane(output, o.token)
	if !found {
		return Pane{}, fmt.Errorf("tmux made no pane for %s; a command-alias may have replaced it", command[0])
	}
	return pane, nil
}
