package mux

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/text"
)

// Place is where a new pane goes.
type Place string

// Tab opens a new window. Right and Down split the caller's own pane.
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
	// Env is the environment of the program, and of the multiplexer if one has to be started.
	Env []string
	// Own is added to Env for the program alone.
	Own []string
	// Token, if set, marks the pane in the request that makes it, so that Find can locate the
	// pane from then on. In herdr the Pane that Open returns has herdr's own token instead.
	Token string
	// KeepDead keeps the pane after its program has ended, with any exit status. Otherwise
	// the pane stays only if the program fails. herdr keeps none.
	KeepDead bool
}

// paneVariables describe the terminal, so a program takes them from its pane
// and not from whoever started it.
var paneVariables = []string{
	"TERM", "COLORTERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TMUX", "TMUX_PANE",
	"HERDR_ENV", "HERDR_PANE_ID", "HERDR_TAB_ID", "HERDR_WORKSPACE_ID", "HERDR_SOCKET_PATH",
}

// Open starts a program as the own process of a new, bound pane near beside. If beside is
// zero, the pane opens in a detached tmux session. If Open fails or ctx is cancelled, Open
// closes the pane that it made.
func Open(ctx context.Context, beside Pane, l Launch) (Pane, error) {
	if l.Token == "" {
		l.Token = NewToken()
	}
	if !consistsOf(l.Token, tokenCharacters) {
		return Pane{}, fmt.Errorf("%q is not a pane token", l.Token)
	}
	if beside.IsZero() {
		beside.Mux = tmuxName
	}
	if beside.Mux == herdrName {
		l.Own = append(slices.Clip(l.Own), herdrTokenVariable+"="+l.Token)
	}
	script, err := l.writeScript()
	if err != nil {
		return Pane{}, err
	}

	var pane Pane
	err = beside.onServer(ctx, func(ctx context.Context, m multiplexer) (err error) {
		pane, err = m.open(ctx, beside, script, l)
		return err
	})
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		os.Remove(script)
		closeErr := pane.Close(context.WithoutCancel(ctx))
		return Pane{}, errors.Join(err, closeErr)
	}
	return pane, nil
}

// uninterruptible keeps ctx's deadline, but not its cancellation. A request that makes a
// pane runs under it, because the answer is needed to close that pane again.
func uninterruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	deadline, _ := ctx.Deadline() // onServer has set one.
	return context.WithDeadline(context.WithoutCancel(ctx), deadline)
}

func scriptPath(token string) string { return filepath.Join(os.TempDir(), "parley-launch-"+token) }

// DiscardScript removes the launch script of a planned pane that never opened. The script holds
// the program's environment, and is left behind if Open is killed.
func (p Pane) DiscardScript() {
	if p.IsPlanned() && consistsOf(p.Token, tokenCharacters) {
		_ = os.Remove(scriptPath(p.Token)) // It may never have been written.
	}
}

// writeScript saves the launch script in a temporary file, and returns its path.
func (l Launch) writeScript() (string, error) {
	file, err := os.OpenFile(scriptPath(l.Token), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", err
	}
	if _, err := file.WriteString(l.script()); err != nil {
		file.Close()
		os.Remove(file.Name())
		return "", err
	}
	if err := file.Close(); err != nil {
		os.Remove(file.Name())
		return "", err
	}
	return file.Name(), nil
}

// script returns a shell script that removes itself and becomes the program. Started
// directly, the program would get the environment of the multiplexer's server, the
// multiplexer would read some arguments as its own syntax, and API keys would be on a
// command line.
func (l Launch) script() string {
	var b strings.Builder
	// The script first runs itself again, with only the pane's variables.
	b.WriteString(`[ "$1" = cleared ] || exec /usr/bin/env -i`)
	for _, name := range paneVariables {
		fmt.Fprintf(&b, ` ${%[1]s+"%[1]s=$%[1]s"}`, name)
	}
	b.WriteString(` /bin/sh "$0" cleared` + "\n")
	b.WriteString(`/bin/rm -f "$0"` + "\n")
	for _, entry := range slices.Concat(l.Env, l.Own) {
		name, _, _ := strings.Cut(entry, "=")
		if slices.Contains(paneVariables, name) {
			continue
		}
		// With "command", a name that the shell cannot export does not end the script.
		fmt.Fprintf(&b, "command export %s 2>/dev/null\n", text.Shell(entry))
	}
	fmt.Fprintf(&b, "cd %s && exec %s\n", text.Shell(l.Dir), text.Command(l.Argv))
	return b.String()
}
