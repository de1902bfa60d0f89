package app

import (
	"context"
	"io"
	"slices"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/decision"
	"github.com/parley/parley/internal/team/lifecycle"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	jobs "github.com/parley/parley/internal/work/job"
)

// RunJob runs a command as the script with this handle, and gives its exit status. First it
// writes to log the mail that has come since the last run.
//
// The caller must not catch signals. While the command runs they are passed on to it, and
// the run lasts until the command ends.
func (a *App) RunJob(ctx context.Context, handle string, argv []string, log io.Writer) (int, error) {
	if err := a.require(runJob); err != nil {
		return 0, err
	}
	if len(argv) == 0 {
		return 0, fault.New(fault.Usage, "there is no command to run")
	}
	findErr := jobs.Find(argv[0])
	canRun := findErr == nil
	var running unit.Unit
	news, err := write(ctx, a, func(tx *hub.Tx) (_ mail.News, err error) {
		running, err = lifecycle.BeginRun(tx, handle, a.caller.Dir)
		if err != nil {
			return mail.News{}, err
		}
		if err := a.requireNoHeldDecision(tx, running); err != nil {
			return mail.News{}, err
		}
		if !canRun { // The news is kept for a run that can act on it.
			return mail.News{}, nil
		}
		return jobs.TakeNews(tx, running)
	})
	if err != nil {
		return 0, err
	}
	if !canRun {
		a.endRun(ctx, running, jobs.StatusNotFound, findErr)
		return 0, findErr
	}
	jobs.PrintNews(log, running.Handle, news)

	// The command runs in the caller's place, so in a git hook it keeps the hook's index.
	env := slices.Concat(unit.WithoutIdentity(harness.UserEnv()), running.Identity(), []string{a.hub.Variable()})
	exitStatus, runErr := jobs.Run(argv, env)
	a.endRun(ctx, running, exitStatus, runErr)
	return exitStatus, runErr
}

// endRun only logs a failure to write. The end of this process still ends the run, though with no status.
func (a *App) endRun(ctx context.Context, running unit.Unit, exitStatus int, runErr error) {
	ctx = context.WithoutCancel(ctx)
	record := func(tx *hub.Tx) error { return lifecycle.EndRun(tx, running.ID, exitStatus, runErr) }
	if exitStatus == 0 {
		a.logFailure("cannot record the end of a run", a.hub.WriteNoSync(ctx, record))
		return
	}
	a.logFailure("cannot record the failure of a run", a.hub.Write(ctx, record))
	a.logFailure("cannot tell of the failure of a run", a.superviseNotices(ctx))
}

// requireNoHeldDecision refuses to let a unit run as another that holds a decision, since
// the caller could then spend that decision.
func (a *App) requireNoHeldDecision(tx *hub.Tx, holder unit.Unit) error {
	if a.caller.IsShell() || a.caller.Self.ID == holder.ID {
		return nil
	}
	held, err := decision.Held(tx, holder.ID)
	if err != nil || held == 0 {
		return err
	}
	return fault.New(fault.Refused, "%s holds a decision, which is not %s's to spend", holder.Handle, a.caller.Name()).
		WithHint("its scheduler or a person runs it")
}
