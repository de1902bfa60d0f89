package mux

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"syscall"

	"github.com/parley/parley/internal/text"
)

// tmux keeps a pane's token in the pane option @parley. Each request is one run of the tmux
// client, and the server runs a request's commands without interleaving others.
type tmux struct {
	env []string // the client's environment, or nil for this process's
}

// tmuxGoneMessages are parts of the errors that mean that a pane or its server is gone.
var tmuxGoneMessages = []string{
	"can't find", "no such pane", "no current target", "no server running", "server exited", "(No such file or directory)",
}

// Formats that expand to 1 or 0 for a pane.
const (
	tmuxNoInput = "#{||:#{pane_in_mode},#{||:#{pane_input_off},#{pane_dead}}}"
	tmuxShown   = "#{&&:#{pane_active},#{window_active_clients}}"
)

// tokenArgument marks a pane's start command with its token. tmux cannot set an option in
// the command that makes a pane, so this stands for @parley until that is set.
func tokenArgument(token string) string { return "parley-token=" + token + ".end" }

// hasTokenFormat expands to 1 for a pane that is bound to the token.
func hasTokenFormat(token string) string {
	inOption := "#{==:#{@parley}," + token + "}"
	inStartCommand := "#{m:*" + tokenArgument(token) + "*,#{pane_start_command}}"
	return "#{?@parley," + inOption + "," + inStartCommand + "}"
}

// paneFormat describes a pane, with a label that sets the line apart from the output of a
// user's tmux hooks.
const (
	paneLabel  = "parley-pane "
	paneFormat = paneLabel + "#{pane_id} #{socket_path}"
)

// parsePane reads the first line in paneFormat.
func parsePane(output, token string) (Pane, bool) {
	for line := range strings.SplitSeq(output, "\n") {
		if fields, found := strings.CutPrefix(line, paneLabel); found {
			id, server, _ := strings.Cut(fields, " ")
			return Pane{Mux: tmuxName, ID: id, Token: token, Server: server}, true
		}
	}
	return Pane{}, false
}

// run makes one request, and returns its output. An empty server means the user's default.
func (t tmux) run(ctx context.Context, server string, args ...string) (string, error) {
	return t.runWithInput(ctx, server, nil, args...)
}

func (t tmux) runWithInput(ctx context.Context, server string, stdin io.Reader, args ...string) (string, error) {
	flags := []string{"-u"} // UTF-8, whatever the locale
	if server != "" {
		flags = append(flags, "-S", server)
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "tmux", append(flags, args...)...)
	cmd.Env = t.env
	cmd.Stdin = stdin
	cmd.Stderr = &stderr
	// Ctrl-C must not end the client after it has sent a request, whose outcome would then be unknown.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// The client hands its streams to the server, and a frozen server never closes them.
	cmd.WaitDelay = requestTimeout
	output, err := cmd.Output()
	if err != nil {
		return "", tmuxError(err, strings.TrimSpace(stderr.String()))
	}
	return strings.TrimSuffix(string(output), "\n"), nil
}

// tmuxError explains a failed request by what the client wrote to stderr.
func tmuxError(runErr error, message string) error {
	if message == "" {
		return fmt.Errorf("tmux: %w", runErr)
	}
	for _, phrase := range tmuxGoneMessages {
		if strings.Contains(message, phrase) {
			return fmt.Errorf("%w (tmux: %s)", ErrGone, message)
		}
	}
	return fmt.Errorf("tmux: %s", message)
}

func (t tmux) find(ctx context.Context, p Pane) (Pane, error) {
	output, err := t.run(ctx, p.Server, "list-panes", "-a", "-f", hasTokenFormat(p.Token), "-F", paneFormat)
	if err != nil {
		return Pane{}, err
	}
	pane, found := parsePane(output, p.Token)
	if !found {
		return Pane{}, ErrGone
	}
	return pane, nil
}

func (t tmux) bind(ctx context.Context, p Pane) (string, error) {
	return t.bindTo(ctx, p, NewToken())
}

// bindTo gives the pane this token unless it has one, and returns the token that it has.
func (t tmux) bindTo(ctx context.Context, p Pane, token string) (string, error) {
	return t.run(ctx, p.Server,
		"set-option", "-p", "-F", "-t", p.ID, "@parley", "#{?@parley,#{@parley},"+token+"}", ";",
		"show-options", "-p", "-v", "-t", p.ID, "@parley")
}

func (t tmux) paste(ctx context.Context, p Pane, text string) error {
	return t.send(ctx, p, text, "paste-buffer -p")
}

// enter sends a carriage return through a buffer. The named key is encoded in
// ways that differ between versions, and synchronize-panes copies it to other panes.
func (t tmux) enter(ctx context.Context, p Pane) error {
	return t.send(ctx, p, "\n", "paste-buffer")
}

// send checks the pane in the same request that writes to it.
func (t tmux) send(ctx context.Context, p Pane, text, pasteCommand string) error {
	buffer := "parley-" + rand.Text()
	paste := fmt.Sprintf("%s -d -b %s -t %s ; display-message -p sent", pasteCommand, buffer, p.ID)
	discard := "delete-buffer -b " + buffer
	output, err := t.runWithInput(ctx, p.Server, strings.NewReader(text),
		"load-buffer", "-b", buffer, "-", ";",
		"if-shell", "-F", "-t", p.ID, takesInputFormat(p.Token), paste, discard)
	if err != nil {
		return err
	}
	return t.requireSent(ctx, p, output)
}

// takesInputFormat expands to 1 for a pane that is bound to the token, and takes input.
func takesInputFormat(token string) string {
	return "#{?" + tmuxNoInput + ",0," + hasTokenFormat(token) + "}"
}

// requireSent explains a request that did not print "sent".
func (t tmux) requireSent(ctx context.Context, p Pane, output string) error {
	if output == "sent" {
		return nil
	}
	// The pane has another token, or else it takes no input.
	if _, err := t.look(ctx, p); err != nil {
		return err
	}
	return ErrNoInput
}

func (t tmux) focus(ctx context.Context, p Pane) error {
	if _, err := t.look(ctx, p); err != nil {
		return err
	}
	clients, err := t.run(ctx, p.Server, "list-clients")
	if err != nil {
		return err
	}
	if clients == "" {
		return ErrNoClient
	}
	shown, err := t.run(ctx, p.Server, "switch-client", "-t", p.ID, ";", "display-message", "-p", "-t", p.ID, tmuxShown)
	if err != nil {
		return err
	}
	if shown != "1" {
		return errors.New("no client shows the pane")
	}
	return nil
}

func (t tmux) close(ctx context.Context, p Pane) error {
	_, err := t.run(ctx, p.Server, "if-shell", "-F", "-t", p.ID, hasTokenFormat(p.Token), "kill-pane -t "+p.ID)
	return err
}

// Attach returns the command that shows a pane that was opened from outside a multiplexer.
func (p Pane) Attach() string {
	return text.Command([]string{"tmux", "-S", p.Server, "attach", "-t", p.ID})
}
