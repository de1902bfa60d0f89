package app

import (
	"context"
	"sync/atomic"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/team/supervisor"
	"github.com/parley/parley/internal/team/wake"
)

// WatchOptions say for how long `parley watch` supervises. With none set, it does so until
// it is interrupted.
type WatchOptions struct {
	// Once does what is due now, and no more.
	Once bool
	// For names a unit with whose end it ends.
	For string
	// UntilWoken, with For, ends it sooner, once that unit has no wake-up waiting.
	UntilWoken bool

	// OnOutcome is told how each wake-up went.
	OnOutcome func(wake.Outcome)
	// OnError is told of each error that will be retried.
	OnError func(error)
}

// Watch runs the supervisor in this process.
func (a *App) Watch(ctx context.Context, options WatchOptions) error {
	s := a.newSupervisor(options.OnOutcome, options.OnError)
	switch {
	case options.Once:
		return s.RunOnce(ctx)
	case options.For == "" && a.caller.Sandboxed(): // It must not keep a real one from starting.
		return s.RunBeside(ctx)
	case options.For == "":
		return s.RunInForeground(ctx)
	}
	u, err := a.findFor(ctx, watchUnit, options.For)
	if err != nil {
		return err
	}
	if options.UntilWoken {
		return s.RunUntilWoken(ctx, u)
	}
	return s.RunUntilExit(ctx, u)
}

// WatchBeside does the supervisor's work until ctx ends, for a dashboard. With it, this
// machine's units are woken for mail that is sent from other machines.
func (a *App) WatchBeside(ctx context.Context) error { return a.newSupervisor(nil, nil).RunBeside(ctx) }

// Supervise is the background supervisor. It returns when there is nothing left to watch.
func Supervise(ctx context.Context, options Options) error {
	proc.CloseInherited()
	log, err := logFor(options.HubFlag)
	if err != nil {
		return err
	}
	log.KeepCapturingCrashes(ctx)
	connection, err := Connect(ctx, options)
	if err != nil { // The next command or hook that reaches the hub starts another.
		log.Logger().Error("supervisor cannot start", "error", err)
		return err
	}
	a := connection.appFor(caller.WithoutHub(caller.Origin{}))
	return a.newSupervisor(nil, nil).RunInBackground(ctx)
}

func (a *App) newSupervisor(onOutcome func(wake.Outcome), onError func(error)) *supervisor.Supervisor {
	var current atomic.Pointer[App] // The notifier reads it from a goroutine of its own.
	current.Store(a)
	services := func() supervisor.Services {
		connection := *current.Load().Connection
		if settings, err := config.Load(); err == nil { // While the file is being edited, the last settings hold.
			connection.settings = settings
		}
		latest := connection.appFor(a.caller)
		latest.wake.Supervise = func() {} // This process is doing that.
		current.Store(latest)
		return supervisor.Services{Wake: latest.wake, Spawn: latest.spawn}
	}
	a.hub.AfterChange(func() {}) // Each round looks for itself.
	return supervisor.New(supervisor.Options{
		Hub:       a.hub,
		Log:       a.log,
		Services:  services,
		Notifier:  a.notifier(current.Load),
		Delegate:  a.superviseOrLog,
		OnOutcome: onOutcome,
		OnError:   onError,
	})
}
