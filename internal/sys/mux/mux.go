// Package mux drives terminal multiplexers: it opens panes, captures them and types into
// them. It knows no harness, and does not judge when typing is safe.
//
// Multiplexers reuse pane ids, so a pane is also bound to a random token. Every operation
// on a pane whose token has changed fails with ErrGone.
package mux

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/parley/parley/internal/sys/screen"
)

const (
	// requestTimeout is how long a multiplexer may take over one operation.
	requestTimeout = 5 * time.Second
	// pollInterval is the time between two captures of a pane.
	pollInterval = 5 * time.Millisecond
	// unknownExitStatus is the ExitStatus of a process that is running, or ended unseen.
	unknownExitStatus = -1
)

// The errors that callers can act on.
var (
	ErrGone     = errors.New("the pane is gone")
	ErrNoInput  = errors.New("the pane is in copy mode, or takes no input")
	ErrNoClient = errors.New("no client is attached")
)

// View is one capture of a pane.
type View struct {
	screen.Screen
	PID  int  // of the pane's own process
	Dead bool // that process has ended
	// ExitStatus is how a dead process ended, as a shell would give it: its exit status, or
	// 128 plus its signal. It is -1 if that is not known, or if the process is running.
	ExitStatus int
	NoInput    bool // keys would not reach the process
}

// multiplexer is implemented by tmux and herdr.
type multiplexer interface {
	// open runs a launch script in a new pane. If it fails after making the pane, it
	// returns the pane with the error.
	open(ctx context.Context, beside Pane, script string, l Launch) (Pane, error)
	// find returns the pane that was opened with, or is bound to, p's token.
	find(ctx context.Context, p Pane) (Pane, error)
	// bind returns the pane's token, giving it one if it has none.
	bind(ctx context.Context, p Pane) (string, error)
	look(ctx context.Context, p Pane) (View, error)
	paste(ctx context.Context, p Pane, text string) error
	enter(ctx context.Context, p Pane) error
	press(ctx context.Context, p Pane, key Key) error
	hold(ctx context.Context, h Hold) error
	pressHeld(ctx context.Context, h Hold, key Key) error
	release(ctx context.Context, h Hold) error
	focus(ctx context.Context, p Pane) error
	close(ctx context.Context, p Pane) error
}

// operation is some requests to a multiplexer that share one timeout.
type operation func(context.Context, multiplexer) error

// onServer runs an operation on the pane's multiplexer.
func (p Pane) onServer(ctx context.Context, run operation) error {
	if !p.isWellFormed() {
		return ErrGone
	}
	var m multiplexer
	switch p.Mux {
	case tmuxName:
		m = tmux{}
	case herdrName:
		m = herdr{}
	default:
		return ErrGone
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	err := run(ctx, m)
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("%s did not answer in time", p.Mux)
	}
	return err
}

// onPane is onServer for an operation that needs the pane's id. Without an id, tmux would
// choose a pane itself.
func (p Pane) onPane(ctx context.Context, run operation) error {
	if p.IsZero() {
		return ErrGone
	}
	return p.onServer(ctx, run)
}

// Find returns the pane on p's server that has p's token, or ErrGone. It turns a planned
// pane into the pane that Open made for it.
func (p Pane) Find(ctx context.Context) (Pane, error) {
	if p.Token == "" {
		return Pane{}, ErrGone
	}
	var found Pane
	err := p.onServer(ctx, func(ctx context.Context, m multiplexer) (err error) {
		found, err = m.find(ctx, p)
		return err
	})
	return found, err
}

// Bind returns the pane with its token, giving it one if it has none.
func (p Pane) Bind(ctx context.Context) (Pane, error) {
	err := p.onPane(ctx, func(ctx context.Context, m multiplexer) (err error) {
		p.Token, err = m.bind(ctx, p)
		return err
	})
	return p, err
}

// Look captures the pane.
func (p Pane) Look(ctx context.Context) (View, error) {
	var view View
	err := p.onPane(ctx, func(ctx context.Context, m multiplexer) (err error) {
		view, err = m.look(ctx, p)
		return err
	})
	if err != nil {
		return View{ExitStatus: unknownExitStatus}, err
	}
	return view, nil
}

// Paste puts text into the pane as one paste, and submits nothing.
func (p Pane) Paste(ctx context.Context, text string) error {
	return p.onPane(ctx, func(ctx context.Context, m multiplexer) error { return m.paste(ctx, p, text) })
}

// Enter presses Enter.
func (p Pane) Enter(ctx context.Context) error {
	return p.onPane(ctx, func(ctx context.Context, m multiplexer) error { return m.enter(ctx, p) })
}

// Focus returns nil once an attached client shows the pane.
func (p Pane) Focus(ctx context.Context) error {
	return p.onPane(ctx, func(ctx context.Context, m multiplexer) error { return m.focus(ctx, p) })
}

// Close returns nil once the pane is gone. For a planned pane, it closes the pane that
// Find gives.
func (p Pane) Close(ctx context.Context) error {
	err := p.closeAndLook(ctx)
	if err == nil {
		return errors.New("the pane is still there")
	}
	if errors.Is(err, ErrGone) {
		return nil
	}
	return err
}

// closeAndLook returns ErrGone if the pane was closed, and nil if it can still be captured.
func (p Pane) closeAndLook(ctx context.Context) error {
	if p.IsPlanned() {
		found, err := p.Find(ctx)
		if err != nil {
			return err
		}
		p = found
	}
	return p.onPane(ctx, func(ctx context.Context, m multiplexer) error {
		if err := m.close(ctx, p); err != nil {
			return err
		}
		_, err := m.look(ctx, p)
		return err
	})
}

// Pause waits between two captures of a pane. It fails once ctx has ended.
func Pause(ctx context.Context) error {
	select {
	case <-time.After(pollInterval):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
