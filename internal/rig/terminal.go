package rig

import (
	"cmp"
	"context"
	"fmt"
	"image/color"
	"io"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"

	"github.com/parley/parley/internal/text"
)

// Terminal is how a box's person sees their tmux server. The zero Terminal is the usual
// one: a client is attached, in a wide, dark terminal that answers a program's queries.
type Terminal struct {
	Detached bool
	Light    bool
	Columns  int
}

// session is the tmux session that the person is attached to. Outside a multiplexer
// parley opens its panes in the session of this name, so they have a client too.
const session = "parley"

const terminalRows = 50

func (t Terminal) columns() int { return cmp.Or(t.Columns, 160) }

func (t Terminal) colours() (foreground, background color.RGBA) {
	pale := color.RGBA{R: 0xf0, G: 0xf0, B: 0xf0, A: 0xff}
	dark := color.RGBA{R: 0x1c, G: 0x1c, B: 0x1c, A: 0xff}
	if t.Light {
		return dark, pale
	}
	return pale, dark
}

func hex(c color.RGBA) string { return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B) }

// Through is the box as seen through another terminal.
func (b Box) Through(t Terminal) *Box {
	b.terminal = t
	return &b
}

// Attach starts the box's tmux server with its person's terminal on it, unless that is
// so already.
func (b *Box) Attach() {
	b.T.Helper()
	Need(b.T, "tmux", "tmux")
	if b.Try("tmux", "has-session", "-t", "="+session).Code == 0 {
		return
	}
	width := strconv.Itoa(b.terminal.columns())
	height := strconv.Itoa(terminalRows)
	b.Run("tmux", "-u", "new-session", "-d", "-s", session, "-c", b.Dir, "-x", width, "-y", height)
	if b.terminal.Detached {
		return
	}
	b.Run("tmux", "set-option", "-s", "focus-events", "on")
	// Before 3.4 tmux does not ask the terminal for its colours, and tells programs those
	// of its own theme.
	if strings.HasPrefix(b.Run("tmux", "-V"), "tmux 3.3") {
		foreground, background := b.terminal.colours()
		b.Run("tmux", "set-option", "-g", "window-style", "fg="+hex(foreground)+",bg="+hex(background))
	}
	b.emulate("tmux", "-u", "attach-session", "-t", "="+session)
	Eventually(b.T, "the client is attached", func() bool { return b.Run("tmux", "list-clients") != "" })
}

// emulate runs a program in a terminal emulator, until it or the test ends.
func (b *Box) emulate(argv ...string) {
	b.T.Helper()
	emulator := vt.NewEmulator(b.terminal.columns(), terminalRows)
	foreground, background := b.terminal.colours()
	emulator.SetDefaultForegroundColor(foreground)
	emulator.SetDefaultBackgroundColor(background)

	ctx, stop := context.WithCancel(context.Background())
	cmd := b.With("COLORTERM=truecolor").Command(ctx, argv...)
	// The terminal takes the place of each stream that is unset.
	cmd.Stdin = nil
	cmd.Stderr = nil
	device, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: terminalRows, Cols: uint16(b.terminal.columns())})
	if err != nil {
		stop()
		b.T.Fatal(err)
	}
	b.keyboard.Writer = device
	// The copies end with an error once the program has gone.
	go func() {
		_, _ = io.Copy(emulator, device)
		emulator.InputPipe().(io.Closer).Close()
	}()
	go func() { _, _ = io.Copy(device, emulator) }()
	b.T.Cleanup(func() {
		stop()
		_ = cmd.Wait()
		device.Close()
	})
}

// Pane starts a program in a new window of the person's session.
func (b *Box) Pane(argv ...string) string {
	b.T.Helper()
	b.Attach()
	command := []string{"tmux", "-u", "new-window", "-t", "=" + session + ":", "-c", b.Dir, "-P", "-F", "#{pane_id}"}
	for _, entry := range b.Env { // The box may have gained some since the server started.
		if !strings.HasPrefix(entry, "TERM=") {
			command = append(command, "-e", entry)
		}
	}
	return b.Run(append(command, "exec "+text.Command(argv))...)
}

// KillTmux ends the box's tmux server and all its panes, as a reboot would.
func (b *Box) KillTmux() {
	b.T.Helper()
	b.Run("tmux", "kill-server")
	Eventually(b.T, "the server has gone", func() bool { return strings.Contains(b.Try("tmux", "ls").Stderr, "no server running") })
}

// Screen is what a pane shows.
func (b *Box) Screen(pane string) string {
	return strings.TrimSpace(b.Try("tmux", "-u", "capture-pane", "-p", "-t", pane).Stdout)
}

// Sees waits until a pane shows some text.
func (b *Box) Sees(pane, wanted string) {
	b.T.Helper()
	Eventually(b.T, "the pane shows "+wanted, func() bool { return strings.Contains(b.Screen(pane), wanted) })
}

// Press presses keys in a pane, by tmux's names for them.
func (b *Box) Press(pane string, keys ...string) {
	b.T.Helper()
	b.Run(append([]string{"tmux", "send-keys", "-t", pane}, keys...)...)
}

// Person is the box with a terminal on stdin.
func (b Box) Person() *Box {
	b.T.Helper()
	controller, terminal, err := pty.Open()
	Must(b.T, err)
	b.T.Cleanup(func() {
		terminal.Close()
		controller.Close()
	})
	b.tty = terminal
	return &b
}
