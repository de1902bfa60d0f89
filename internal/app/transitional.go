package app

import (
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/spawn"
	"github.com/parley/parley/internal/team/wake"
)

// Hub is for callers that have yet to move into this package.
func (a *App) Hub() *hub.Hub { return a.hub }

// Waker is for callers that have yet to move into this package.
func (a *App) Waker() *wake.Service { return a.wake }

// Spawner is for callers that have yet to move into this package.
func (a *App) Spawner() *spawn.Service { return a.spawn }
