package mux

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/parley/parley/internal/text"
)

// Place is where a new pane goes.
type Place string

// Right and Down split the caller's own pane.
const (
	Tab   Place = "tab"
	Right Place = "right"
	Down  Place = "down"
)

// Launch is a program to start in a new pane.
type Launch struct {
	Argv  []string
	Dir   string
	Title string
	At    Place
	// Env is the environment of the program, and of the multiplexer if one has
	// to be started. Own is added for the program alone.
	Env, Own []string
}

// paneVariables describe the terminal, so a program takes them from its pane
// and not from whoever started it.
var paneVariables = []string{
	"TERM", "COLORTERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TMUX", "TMUX_PANE",
	"HERDR_ENV", "HERDR_PANE_ID", "HERDR_TAB_ID", "HERDR_WORKSPACE_ID", "HERDR_SOCKET_PATH",
}

// Open starts a program as the own process of a new, bound pane near beside.
// With no pane to be beside, it opens in a detached tmux session.
func Open(ctx context.Context, beside Pane, l Launch) (Pane, error) {
	if beside.IsZero() {
		beside.Mux = "tmux"
	}
	file, err := os.CreateTemp("", "parley-launch-")
	if err != nil {
		return Pane{}, err
	}
	_, err = file.WriteString(l.script())
	var pane Pane
	if err = errors.Join(err, file.Close()); err == nil {
		err = beside.do(ctx, func(ctx context.Context, m multiplexer) (err error) {
			pane, err = m.open(ctx, beside, file.Name(), l)
			return err
		})
	}
	if err != nil {
		os.Remove(file.Name())
	}
	return pane, err
}

// script removes itself and becomes the program. A multiplexer would give the
// program the environment that its server started with, and would read some
// arguments as its own syntax; and a key must not be on any command line.
func (l Launch) script() string {
	var b strings.Builder
	b.WriteString(`[ "$1" = cleared ] || exec /usr/bin/env -i`)
	for _, name := range paneVariables {
		fmt.Fprintf(&b, ` ${%[1]s+"%[1]s=$%[1]s"}`, name)
	}
	b.WriteString(" /bin/sh \"$0\" cleared\n/bin/rm -f \"$0\"\n")
	for _, entry := range slices.Concat(l.Env, l.Own) {
		if name, _, _ := strings.Cut(entry, "="); !slices.Contains(paneVariables, name) {
			// Through command, a name that the shell cannot export is not fatal.
			fmt.Fprintf(&b, "command export %s 2>/dev/null\n", text.Shell(entry))
		}
	}
	fmt.Fprintf(&b, "cd %s && exec %s\n", text.Shell(l.Dir), text.Command(l.Argv))
	return b.String()
}
