package cli

import (
	"context"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/caller"
)

// program is the state of one run of the command line.
type program struct {
	printer
	ctx     context.Context
	hubFlag string
	// args is the command line, without the program's name.
	args []string
	// command is the name of the command that runs, such as "mail send".
	command string
	// parsed is set once the command line has been parsed. An error before that is a usage error.
	parsed bool
	// status is another program's exit status, to pass on.
	status int
	// app is set once connect has opened the hub.
	app *app.App
}

func here() caller.Origin { return caller.Here() }

func (a *program) invocation() app.Invocation {
	onWait := func(what string) { a.warnf("waiting for %s", what) }
	return app.Invocation{Command: a.command, Options: app.Options{HubFlag: a.hubFlag, OnWait: onWait}}
}

// connect opens the hub, which is left for the end of the process to close.
func (a *program) connect() error {
	opened, err := a.invocation().Open(a.ctx, here())
	if err != nil {
		return err
	}
	a.app = opened
	return nil
}

// caller is who is calling. Until the hub is open, that is only what the environment shows.
func (a *program) caller() caller.Principal {
	if a.app == nil {
		return caller.WithoutHub(here())
	}
	return a.app.Caller()
}

// catchSignals turns an interrupt into the end of a.ctx, for a command that has something to
// clean up or to report. An interrupt ends any other command at once. Either way, a signal
// that nohup has set to be ignored stays ignored.
func (a *program) catchSignals() {
	a.ctx = proc.CatchSignals(a.ctx)
}

// untilInterrupted runs a command whose normal end is an interrupt.
func (a *program) untilInterrupted(run func() error) error {
	a.catchSignals()
	err := run()
	if a.isInterrupted() {
		return nil
	}
	return err
}

func (a *program) isInterrupted() bool { return a.ctx.Err() != nil }
