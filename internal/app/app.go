// Package app is parley's use cases, each one whole: it checks that the caller may do the
// thing, does it, and does whatever has to follow, such as waking the recipient of a message.
// The command line, the MCP server and the dashboard only parse, call an App and print.
//
// Who may do what is in one table, in permission.go.
package app

import (
	"context"
	"log/slog"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/logfile"
	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/team/spawn"
	"github.com/parley/parley/internal/team/supervisor"
	"github.com/parley/parley/internal/team/wake"
	"github.com/parley/parley/internal/work/notify"
)

// Options say which hub to open.
type Options struct {
	// HubFlag is the value of --hub.
	HubFlag string
	// OnWait, if set, is told what is being waited for when the hub takes long to answer.
	OnWait func(what string)
}

// Connection is an open hub, with the user's settings. A server keeps one for all its callers.
type Connection struct {
	hub      *hub.Hub
	settings config.Config
	log      *slog.Logger
}

// Locate reads the user's settings, and gives the hub's directory or URL. It opens nothing.
func Locate(hubFlag string) (config.Config, string, error) {
	settings, err := config.Load()
	if err != nil {
		return config.Config{}, "", err
	}
	location, err := settings.HubLocation(hubFlag)
	return settings, location, err
}

// Connect opens the hub. Its first transaction creates or migrates it if need be.
func Connect(ctx context.Context, options Options) (*Connection, error) {
	settings, location, err := Locate(options.HubFlag)
	if err != nil {
		return nil, err
	}
	hubOptions := []hub.Option{hub.DeferFormatCheck()}
	if options.OnWait != nil {
		hubOptions = append(hubOptions, hub.OnWait(options.OnWait))
	}
	h, err := hub.Open(ctx, location, hubOptions...)
	if err != nil {
		return nil, err
	}
	return newConnection(h, settings), nil
}

func newConnection(h *hub.Hub, settings config.Config) *Connection {
	return &Connection{hub: h, settings: settings, log: logfile.For(h.Key()).Logger()}
}

// App is a Connection as one caller uses it.
type App struct {
	*Connection
	caller caller.Principal
	wake   *wake.Service
	spawn  *spawn.Service
}

// As works out who is calling from an origin. It also starts the supervisor again, if that
// has died, and from now on whenever a change leaves something to notify.
func (c *Connection) As(ctx context.Context, origin caller.Origin) (*App, error) {
	principal, err := caller.Identify(ctx, c.hub, origin)
	if err != nil {
		return nil, err
	}
	a := c.appFor(principal)
	if supervisor.WasWatching(c.hub) {
		a.superviseOrLog()
	} else if notify.IsOn() { // One that was killed as it started has left no record.
		a.superviseNotifications()
	}
	c.hub.AfterChange(a.superviseNotifications)
	return a, nil
}

func (c *Connection) appFor(principal caller.Principal) *App {
	a := &App{Connection: c, caller: principal}
	a.wake = wake.New(wake.Options{
		Hub:           c.hub,
		Config:        c.settings,
		Log:           c.log,
		Sandboxed:     principal.Sandboxed,
		Supervise:     a.superviseOrLog,
		LoadDescriber: a.loadDescriber,
	})
	a.spawn = &spawn.Service{Hub: c.hub, Config: c.settings, Wake: a.wake, Log: c.log, Supervise: a.supervise, Sandboxed: principal.Sandboxed}
	return a
}

// Finish is for the end of a command. If the command migrated the hub, the agents that are
// running have lost the processes that watched them, so the supervisor takes over.
func (a *App) Finish() {
	if a.hub.Migrated() {
		a.superviseOrLog()
	}
}

// Caller is who is calling.
func (a *App) Caller() caller.Principal { return a.caller }

// HubName names the hub, without its password.
func (a *App) HubName() string { return a.hub.String() }

// supervise makes sure that the supervisor is running. Inside a sandbox it would be confined
// and short-lived, so there that is left to the agent's next hook.
func (a *App) supervise() error {
	if a.caller.Sandboxed() {
		return nil
	}
	return supervisor.Ensure(a.hub)
}

func (a *App) superviseOrLog() { a.logFailure("cannot start the supervisor", a.supervise()) }

func (a *App) logFailure(what string, err error) {
	if err != nil {
		a.log.Error(what, "error", err)
	}
}

// read runs a query that gives one value.
func read[T any](ctx context.Context, a *App, query func(*hub.Tx) (T, error)) (T, error) {
	return hub.ReadValue(ctx, a.hub, query)
}

// write runs a change that gives one value. If the change fails, the value is zero.
func write[T any](ctx context.Context, a *App, change func(*hub.Tx) (T, error)) (T, error) {
	var value T
	err := a.hub.Write(ctx, func(tx *hub.Tx) (err error) {
		value, err = change(tx)
		return err
	})
	if err != nil {
		var zero T
		return zero, err
	}
	return value, nil
}
