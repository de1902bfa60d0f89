package app

import (
	"context"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/team/setup"
	"github.com/parley/parley/internal/team/supervisor"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/wake"
	"github.com/parley/parley/internal/work/attention"
	"github.com/parley/parley/internal/work/notify"
)

// lookTimeout bounds the look for something to notify, which a command or a hook waits for.
const lookTimeout = 500 * time.Millisecond

// SetUpNotifications turns notifications on. options.Owner is the value of --owner.
func (a *App) SetUpNotifications(ctx context.Context, options notify.SetupOptions) (notify.Status, error) {
	if err := a.requirePersonToSetUp(ctx); err != nil {
		return notify.Status{}, err
	}
	owner, err := read(ctx, a, func(tx *hub.Tx) (unit.Unit, error) { return a.caller.ResolveOwner(tx, options.Owner) })
	hasNoOwnerYet := fault.Is(err, fault.NotFound) && options.Owner == ""
	if err != nil && !hasNoOwnerYet {
		return notify.Status{}, err
	}
	options.Owner = owner.Handle
	status, err := notify.Setup(ctx, options)
	if err != nil {
		return notify.Status{}, err
	}
	a.superviseNotifications()
	return status, nil
}

// TestNotifications checks the server, and sends one notification.
func (a *App) TestNotifications(ctx context.Context) (notify.Status, error) {
	if err := a.require(testPhone); err != nil {
		return notify.Status{}, err
	}
	return notify.Test(ctx)
}

// StopNotifications turns notifications off. It gives a warning if some could not be withdrawn.
func (a *App) StopNotifications(ctx context.Context) (warning string, err error) {
	if err := a.requirePersonToSetUp(ctx); err != nil {
		return "", err
	}
	return notify.Off(ctx, a.hub)
}

// requirePersonToSetUp is as strict as for an approval, since whoever has the topic can approve.
func (a *App) requirePersonToSetUp(ctx context.Context) error {
	if err := a.require(setUpPhone); err != nil {
		return err
	}
	if err := caller.RequireKeyboard(ctx, a.settings); err != nil {
		return fault.New(fault.Refused, "only a person may change where notifications go, and %w", err).
			WithHint(typeAgain)
	}
	return nil
}

// superviseNotifications starts the supervisor if there is something to notify. It follows every
// change and every hook, so that no use case has to know whether it has raised an item.
func (a *App) superviseNotifications() {
	a.superviseMovedNotifications()
	isWanted := len(a.settings.Notify) > 0 || notify.IsOn()
	if !isWanted || a.caller.Sandboxed() || supervisor.IsRunning(a.hub) {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), lookTimeout)
	defer cancel()
	hasWork, err := a.notifier(func() *App { return a }).HasWork(ctx)
	if hasWork || err != nil { // The supervisor has the time to try again, and logs what is wrong.
		a.superviseOrLog()
	}
}

// superviseMovedNotifications is for a process that lacks the XDG_DATA_HOME under which
// notifications were set up. It leaves what needs the person to the supervisor that has it.
func (a *App) superviseMovedNotifications() {
	dataHome, isMoved := notify.MovedDataHome()
	if !isMoved || a.caller.Sandboxed() {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), lookTimeout)
	defer cancel()
	if items, err := a.allNeeds(ctx); len(items) > 0 || err != nil {
		a.logFailure("cannot start the supervisor", supervisor.StartUnder(a.hub, dataHome))
	}
}

// notifier works through the App that current gives, which has the latest settings.
func (a *App) notifier(current func() *App) notify.Notifier {
	return notify.Notifier{Options: notify.Options{
		Hub:    a.hub,
		Log:    a.log,
		Config: func() config.Config { return current().settings },
		Apply:  func(ctx context.Context, answer notify.Answer) error { return current().applyFromPhone(ctx, answer) },
		RunCommand: func(item attention.Item) {
			if waker := current().wake; len(waker.Config.Notify) > 0 {
				waker.StartNotify(notify.SummaryForCommand(item), notify.InputForCommand(item))
			}
		},
	}}
}

func (a *App) loadDescriber(ctx context.Context) wake.Describer {
	items, err := a.allNeeds(ctx)
	a.logFailure("cannot find the item for the notify command", err)
	return func(occasion wake.Occasion) []byte { return notify.InputForCommand(notify.ItemFor(occasion, items)) }
}

func (a *App) allNeeds(ctx context.Context) ([]attention.Item, error) {
	return read(ctx, a, func(tx *hub.Tx) ([]attention.Item, error) { return attention.List(tx, attention.Filter{}) })
}

// checkPhone is doctor's check of notifications.
func checkPhone(ctx context.Context, location string) []setup.Finding {
	const name = "notifications"
	if dataHome, isMoved := notify.MovedDataHome(); isMoved {
		detail := "they are on, under XDG_DATA_HOME=" + dataHome + ", and can be checked only where that is set"
		return []setup.Finding{{Name: name, Status: setup.Note, Detail: detail}}
	}
	if !notify.IsOn() {
		return []setup.Finding{{Name: name, Status: setup.Note, Detail: "they are off, so no phone is told", Fix: notify.SetupCommand}}
	}
	hubKey, _ := hub.KeyFor(location) // A bad location is the hub's finding.
	status, err := notify.Check(ctx, hubKey)
	if err != nil {
		failure := fault.From(err)
		return []setup.Finding{{Name: name, Status: setup.Problem, Detail: "they are on, and failing: " + failure.Message, Fix: failure.Hint}}
	}
	findings := []setup.Finding{{Name: name, Status: setup.OK, Detail: status.String()}}
	for _, warning := range status.Warnings {
		findings = append(findings, setup.Finding{Name: name, Status: setup.Note, Detail: warning})
	}
	return findings
}
