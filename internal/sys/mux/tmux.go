package mux

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/parley/parley/internal/sys/screen"
	"github.com/parley/parley/internal/text"
)

// tmux keeps a pane's token in the pane option @parley. Each request is one run
// of the tmux client, whose commands the server takes in one go.
type tmux struct{ env []string }

func (tmux) here() Pane {
	// $TMUX is "SOCKET,PID,SESSION".
	fields := strings.Split(os.Getenv("TMUX"), ",")
	if len(fields) < 3 {
		return Pane{}
	}
	return Pane{Mux: "tmux", ID: os.Getenv("TMUX_PANE"), Server: strings.Join(fields[:len(fields)-2], ",")}
}

func (t tmux) run(ctx context.Context, server, stdin string, args ...string) (string, error) {
	flags := []string{"-u"} // UTF-8, whatever the locale
	if server != "" {
		flags = append(flags, "-S", server)
	}
	cmd := exec.CommandContext(ctx, "tmux", append(flags, args...)...)
	var stderr bytes.Buffer
	cmd.Env, cmd.Stderr = t.env, &stderr
	// The client hands its streams to the server, and a frozen one keeps them.
	cmd.WaitDelay = patience
	if stdin != "" {
		cmd.Stdin = strings.NewReader(stdin)
	}
	out, err := cmd.Output()
	if err == nil {
		return strings.TrimSuffix(string(out), "\n"), nil
	}
	said := strings.TrimSpace(stderr.String())
	gone := []string{"can't find", "no such pane", "no current target", "no server running", "server exited", "(No such file or directory)"}
	if slices.ContainsFunc(gone, func(phrase string) bool { return strings.Contains(said, phrase) }) {
		return "", fmt.Errorf("%w (tmux: %s)", ErrGone, said)
	}
	if said == "" {
		return "", fmt.Errorf("tmux: %w", err)
	}
	return "", fmt.Errorf("tmux: %s", said)
}

func (t tmux) bind(ctx context.Context, p Pane) (string, error) {
	return t.run(ctx, p.Server, "",
		"set-option", "-p", "-F", "-t", p.ID, "@parley", "#{?@parley,#{@parley},"+rand.Text()+"}", ";",
		"show-options", "-p", "-v", "-t", p.ID, "@parley")
}

// Formats that are true of a pane.
const (
	tmuxNoInput = "#{||:#{pane_in_mode},#{||:#{pane_input_off},#{pane_dead}}}"
	tmuxShown   = "#{&&:#{pane_active},#{window_active_clients}}"
)

func isBound(p Pane) string { return "#{&&:#{@parley},#{==:#{@parley}," + p.Token + "}}" }

func (t tmux) look(ctx context.Context, p Pane) (View, error) {
	out, err := t.run(ctx, p.Server, "",
		"display-message", "-p", "-t", p.ID, isBound(p)+" #{pane_pid} #{pane_dead} "+tmuxNoInput+" #{cursor_y} #{cursor_x} #{cursor_flag} #{pane_width} #{pane_title}", ";",
		"capture-pane", "-p", "-e", "-t", p.ID)
	if err != nil {
		return View{}, err
	}
	facts, rows, _ := strings.Cut(out, "\n")
	f := strings.SplitN(facts, " ", 9)
	if len(f) < 9 || f[0] != "1" {
		return View{}, ErrGone
	}
	view := View{Screen: screen.Parse(rows), Dead: f[2] == "1", NoInput: f[3] == "1"}
	if view.Dead { // tmux's own word of that may have pushed the program's off the screen.
		rows, _ = t.run(ctx, p.Server, "", "capture-pane", "-p", "-S", "-20", "-t", p.ID)
		view.Screen = screen.Parse(rows)
	}
	view.PID, _ = strconv.Atoi(f[1])
	view.Cursor = screen.Cursor{Known: true, Visible: f[6] == "1"}
	view.Cursor.Row, _ = strconv.Atoi(f[4])
	view.Cursor.Column, _ = strconv.Atoi(f[5])
	view.Width, _ = strconv.Atoi(f[7])
	view.Title = f[8]
	return view, nil
}

func (t tmux) paste(ctx context.Context, p Pane, text string) error {
	return t.send(ctx, p, text, "-p")
}

// enter sends a carriage return through a buffer. The named key is encoded in
// ways that differ between versions, and synchronize-panes copies it to others.
func (t tmux) enter(ctx context.Context, p Pane) error { return t.send(ctx, p, "\n", "") }

// send checks the pane in the same request that writes to it.
func (t tmux) send(ctx context.Context, p Pane, text, flag string) error {
	buffer := "parley-" + rand.Text()
	out, err := t.run(ctx, p.Server, text, "load-buffer", "-b", buffer, "-", ";",
		"if-shell", "-F", "-t", p.ID, "#{?"+tmuxNoInput+",0,"+isBound(p)+"}",
		fmt.Sprintf("paste-buffer -d %s -b %s -t %s ; display-message -p sent", flag, buffer, p.ID),
		"delete-buffer -b "+buffer)
	if err != nil || out == "sent" {
		return err
	}
	if _, err := t.look(ctx, p); err != nil {
		return err
	}
	return ErrNoInput
}

func (t tmux) focus(ctx context.Context, p Pane) error {
	if _, err := t.look(ctx, p); err != nil {
		return err
	}
	if clients, err := t.run(ctx, p.Server, "", "list-clients"); err != nil {
		return err
	} else if clients == "" {
		return ErrNoClient
	}
	shown, err := t.run(ctx, p.Server, "", "switch-client", "-t", p.ID, ";", "display-message", "-p", "-t", p.ID, tmuxShown)
	if err == nil && shown != "1" {
		return errors.New("no client shows the pane")
	}
	return err
}

func (t tmux) close(ctx context.Context, p Pane) error {
	_, err := t.run(ctx, p.Server, "", "if-shell", "-F", "-t", p.ID, isBound(p), "kill-pane -t "+p.ID)
	return err
}

// Attach is the command that shows a pane opened from outside a multiplexer.
func (p Pane) Attach() string {
	return text.Command([]string{"tmux", "-S", p.Server, "attach", "-t", p.ID})
}
