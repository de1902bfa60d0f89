package app

import (
	"context"
	"io"
	"time"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/archive"
	"github.com/parley/parley/internal/team/usage"
	"github.com/parley/parley/internal/work/dispatch"
	"github.com/parley/parley/internal/work/task"
)

// HubHealth is the result of checking a hub.
type HubHealth = archive.Health

// MissingHub gives the hub's location, and reports whether there is no hub there yet. If the
// settings cannot be read it reports false, and opening the hub gives the error.
func MissingHub(hubFlag string) (location string, isMissing bool) {
	_, location, err := Locate(hubFlag)
	return location, err == nil && !hub.Exists(location)
}

// CheckHub reads the whole hub, and lists any damage.
func (a *App) CheckHub(ctx context.Context) (HubHealth, error) {
	if err := a.require(observe); err != nil {
		return HubHealth{}, err
	}
	return read(ctx, a, func(tx *hub.Tx) (HubHealth, error) { return archive.Check(tx, task.Invariants()...) })
}

// ExportHub writes one snapshot of the hub as JSON Lines.
func (a *App) ExportHub(ctx context.Context, w io.Writer) error {
	if err := a.require(manageHub); err != nil {
		return err
	}
	return archive.Export(ctx, a.hub, w)
}

// ImportHub fills an empty hub from an export: all of it, or none.
func (a *App) ImportHub(ctx context.Context, r io.Reader) (HubHealth, error) {
	if err := a.require(manageHub); err != nil {
		return HubHealth{}, err
	}
	return archive.Import(ctx, a.hub, r)
}

// PruneHub deletes what is older than age, but never unread mail, a live decision or an unfinished plan. After an
// error, the result counts what had been deleted by then.
func (a *App) PruneHub(ctx context.Context, age time.Duration) (archive.Pruned, error) {
	if err := a.require(manageHub); err != nil {
		return archive.Pruned{}, err
	}
	if err := dispatch.Prune(ctx, a.hub, age); err != nil {
		return archive.Pruned{}, err
	}
	if err := usage.Prune(ctx, a.hub, age); err != nil {
		return archive.Pruned{}, err
	}
	tasks, err := task.Prune(ctx, a.hub, age)
	if err != nil {
		return archive.Pruned{Tasks: tasks}, err
	}
	pruned, err := archive.Prune(ctx, a.hub, age)
	pruned.Tasks = tasks
	return pruned, err
}
