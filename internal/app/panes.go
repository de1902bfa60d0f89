package app

import (
	"context"
	"errors"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/mux"
	"github.com/parley/parley/internal/sys/screen"
	"github.com/parley/parley/internal/team/unit"
)

// Screen gives what a unit's pane shows.
func (a *App) Screen(ctx context.Context, name string) (screen.Screen, error) {
	u, err := a.findWithPane(ctx, name)
	if err != nil {
		return screen.Screen{}, err
	}
	view, err := u.Pane.Look(ctx)
	if err != nil {
		return screen.Screen{}, fault.New(fault.Unconfirmed, "cannot read the screen of %s: %w", u.Handle, err)
	}
	return view.Screen, nil
}

// Focused is the result of Focus.
type Focused struct {
	Handle string `json:"handle"`
	// Shown is false if no client is attached to see the pane.
	Shown bool `json:"focused"`
	// Attach is the command that attaches one.
	Attach string `json:"-"`
}

// Focus brings a unit's pane into view.
func (a *App) Focus(ctx context.Context, name string) (Focused, error) {
	u, err := a.findWithPane(ctx, name)
	if err != nil {
		return Focused{}, err
	}
	err = u.Pane.Focus(ctx)
	if err != nil && !errors.Is(err, mux.ErrNoClient) {
		return Focused{}, fault.New(fault.Unconfirmed, "%s was not brought into view: %w", u.Handle, err)
	}
	return Focused{Handle: u.Handle, Shown: err == nil, Attach: u.Pane.Attach()}, nil
}

func (a *App) findWithPane(ctx context.Context, name string) (unit.Unit, error) {
	u, err := a.findFor(ctx, observe, name)
	if err != nil {
		return unit.Unit{}, err
	}
	if u.Pane.IsZero() || u.Elsewhere() {
		return unit.Unit{}, fault.New(fault.Unconfirmed, "%s has no pane on this machine", u.Handle)
	}
	return u, nil
}
