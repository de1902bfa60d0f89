// Package wake gets a live agent's attention, and reports only what it saw happen. It owns
// the tables wakeup, queued_order, offer and obstacle.
//
// A wake-up is one line of text with a one-time id. A busy unit gets its mail from its next
// hook. An idle one gets the line by a route: keys, a socket or a command. On every route
// the proof is the same: the unit's prompt hook has seen the id or, if it has no hooks, its
// screen shows that the line was taken.
//
// Start with deliver.go.
package wake

import (
	"context"
	"log/slog"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
)

// Options are what a Service needs.
type Options struct {
	Hub    *hub.Hub
	Config config.Config
	// Log records each wake-up and how it went.
	Log *slog.Logger
	// Sandboxed reports whether this process is confined, so that the notify command would be too.
	Sandboxed func() bool
	// Supervise is called when there is something for the supervisor to follow up.
	Supervise func()
	// LoadDescriber reads the hub once, for all the occasions that there now are.
	LoadDescriber func(context.Context) Describer
}

// Service wakes units. It is safe for concurrent use.
type Service struct {
	Options
	clock clock
	// chooseRoute is routeFor, except in tests.
	chooseRoute func(context.Context, *target, attempt) (route, result)
}

// New makes a Service. Log and the functions may be nil.
func New(options Options) *Service {
	if options.Log == nil {
		options.Log = slog.New(slog.DiscardHandler)
	}
	if options.Sandboxed == nil {
		options.Sandboxed = func() bool { return false }
	}
	if options.Supervise == nil {
		options.Supervise = func() {}
	}
	if options.LoadDescriber == nil {
		options.LoadDescriber = func(context.Context) Describer { return func(Occasion) []byte { return nil } }
	}
	s := &Service{Options: options, clock: realClock{}}
	s.chooseRoute = s.routeFor
	return s
}

// load reads a unit as it now stands.
func (s *Service) load(ctx context.Context, id unit.ID) (unit.Unit, error) {
	return hub.ReadValue(ctx, s.Hub, func(tx *hub.Tx) (unit.Unit, error) { return unit.Load(tx, id) })
}
