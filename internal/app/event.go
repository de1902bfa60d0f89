package app

import (
	"context"

	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/event"
)

// AppendEvent checks an event against its type, and stores it.
func (a *App) AppendEvent(ctx context.Context, eventType, task string, data []byte) (event.Event, error) {
	if err := a.require(writeEvent); err != nil {
		return event.Event{}, err
	}
	return event.Append(ctx, a.hub, a.caller.Author(), eventType, task, data)
}

// ListEvents shows the stored events that a filter picks, oldest first, a page at a time.
func (a *App) ListEvents(ctx context.Context, f event.Filter, show func([]event.Event) error) error {
	if err := a.require(observe); err != nil {
		return err
	}
	f, err := a.withinRepository(ctx, f)
	if err != nil {
		return err
	}
	return event.ListStored(ctx, a.hub, f, show)
}

// FollowEvents is ListEvents that goes on showing events as they come.
func (a *App) FollowEvents(ctx context.Context, f event.Filter, show func([]event.Event) error) error {
	if err := a.require(observe); err != nil {
		return err
	}
	f, err := a.withinRepository(ctx, f)
	if err != nil {
		return err
	}
	return event.Follow(ctx, a.hub, f, show)
}

// withinRepository keeps from a model the events of other repositories, unless it names a
// unit. They hold tasks and questions.
func (a *App) withinRepository(ctx context.Context, f event.Filter) (event.Filter, error) {
	if !a.caller.IsModel() || f.Terminal != "" {
		return f, nil
	}
	scope, err := read(ctx, a, func(tx *hub.Tx) (git.Scope, error) { return a.scope(tx, "") })
	f.Scope = scope
	return f, err
}
