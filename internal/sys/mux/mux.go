// Package mux drives terminal multiplexers: it opens panes, looks at them and
// types into them. It knows no harness, and does not judge when typing is safe.
//
// Pane ids are reused, so a pane is bound by a random token as well, and every
// operation on one whose token has changed fails with ErrGone.
package mux

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/parley/parley/internal/sys/screen"
)

// patience is how long a multiplexer may take over one request.
const patience = 5 * time.Second

// The ways in which a pane can refuse.
var (
	ErrGone     = errors.New("the pane is gone")
	ErrNoInput  = errors.New("the pane is in copy mode, or takes no input")
	ErrNoClient = errors.New("no client is attached")
)

// Pane is one pane of one server. The zero Pane is none.
type Pane struct {
	Mux    string
	ID     string
	Token  string // empty until the pane is bound
	Server string // its socket
}

// View is one look at a pane.
type View struct {
	screen.Screen
	PID  int  // of the pane's own process
	Dead bool // that process has ended
	// ExitStatus is how a dead process ended, as a shell would give it, or -1 if that is not known.
	ExitStatus int
	NoInput    bool // keys would not reach it
}

// multiplexer is what each one's file provides.
type multiplexer interface {
	here() Pane
	open(ctx context.Context, beside Pane, script string, l Launch) (Pane, error)
	// bind returns the pane's token, giving it one if it has none.
	bind(ctx context.Context, p Pane) (string, error)
	look(ctx context.Context, p Pane) (View, error)
	paste(ctx context.Context, p Pane, text string) error
	enter(ctx context.Context, p Pane) error
	focus(ctx context.Context, p Pane) error
	close(ctx context.Context, p Pane) error
}

// do runs one request on the pane's multiplexer.
func (p Pane) do(ctx context.Context, request func(context.Context, multiplexer) error) error {
	var m multiplexer
	switch {
	// A stored pane is data, and these two go into a multiplexer's commands.
	case strings.Trim(p.ID+p.Token, "%:_-0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz") != "":
		return ErrGone
	case p.Mux == "tmux":
		m = tmux{}
	case p.Mux == "herdr":
		m = herdr{}
	default:
		return ErrGone
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := request(ctx, m)
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("%s did not answer in time", p.Mux)
	}
	return err
}

// Bind returns the pane with its token.
func (p Pane) Bind(ctx context.Context) (Pane, error) {
	err := p.do(ctx, func(ctx context.Context, m multiplexer) (err error) {
		p.Token, err = m.bind(ctx, p)
		return err
	})
	return p, err
}

// Look captures the pane.
func (p Pane) Look(ctx context.Context) (view View, err error) {
	err = p.do(ctx, func(ctx context.Context, m multiplexer) error {
		view, err = m.look(ctx, p)
		return err
	})
	return view, err
}

// Paste puts text into the pane as one paste, and submits nothing.
func (p Pane) Paste(ctx context.Context, text string) error {
	return p.do(ctx, func(ctx context.Context, m multiplexer) error { return m.paste(ctx, p, text) })
}

// Enter presses Enter.
func (p Pane) Enter(ctx context.Context) error {
	return p.do(ctx, func(ctx context.Context, m multiplexer) error { return m.enter(ctx, p) })
}

// Focus returns nil once an attached client shows the pane.
func (p Pane) Focus(ctx context.Context) error {
	return p.do(ctx, func(ctx context.Context, m multiplexer) error { return m.focus(ctx, p) })
}

// Close returns nil once the pane is gone.
func (p Pane) Close(ctx context.Context) error {
	err := p.do(ctx, func(ctx context.Context, m multiplexer) error {
		if err := m.close(ctx, p); err != nil {
			return err
		}
		if _, err := m.look(ctx, p); err != nil {
			return err
		}
		return errors.New("the pane is still there")
	})
	if errors.Is(err, ErrGone) {
		return nil
	}
	return err
}

// IsZero reports whether p is no pane.
func (p Pane) IsZero() bool { return p.ID == "" }

// SameAs reports whether two panes have the same id on the same server.
func (p Pane) SameAs(other Pane) bool {
	return p.Mux == other.Mux && p.ID == other.ID && p.Server == other.Server
}

// Value is the pane as the hub stores it.
func (p Pane) Value() (driver.Value, error) {
	if p.IsZero() {
		return "", nil
	}
	return strings.Join([]string{p.Mux, p.ID, p.Token, p.Server}, " "), nil
}

// Scan reads what Value wrote.
func (p *Pane) Scan(stored any) error {
	*p = Pane{}
	text, _ := stored.(string)
	if f := strings.SplitN(text, " ", 4); len(f) == 4 {
		*p = Pane{f[0], f[1], f[2], f[3]}
	}
	return nil
}

// Pause is the time between two looks at a pane. It fails once ctx has ended.
func Pause(ctx context.Context) error {
	select {
	case <-time.After(5 * time.Millisecond):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
