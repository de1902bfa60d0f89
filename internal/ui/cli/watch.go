package cli

import (
	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/team/wake"
)

type watchOptions struct {
	app.WatchOptions
	// background is set when parley starts the supervisor itself.
	background bool
}

func (a *program) watchCommand() *cobra.Command {
	cmd := leaf("watch", `Run the supervisor in the foreground

The supervisor notices units that have ended, retries wake-ups, sends notifications and cleans up after
killed commands. parley starts it in the background whenever it is needed. Run it yourself to
watch it work, or to wake this machine's units for mail that is sent from other machines.`, "parley watch", cobra.NoArgs)
	var options watchOptions
	cmd.Flags().BoolVar(&options.Once, "once", false, "do what is due now, and exit")
	cmd.Flags().StringVar(&options.For, "for", "", "exit when this `unit` does")
	cmd.Flags().BoolVar(&options.UntilWoken, "until-rung", false, "with --for, exit once that unit has no wake-up waiting")
	cmd.Flags().BoolVar(&options.background, "background", false, "exit when there is nothing to watch")
	cmd.Flags().Lookup("background").Hidden = true
	return withoutHub(cmd, func([]string) error { return a.runWatch(options) })
}

func (a *program) runWatch(options watchOptions) error {
	if options.background {
		return a.untilInterrupted(func() error { return app.Supervise(a.ctx, app.Options{HubFlag: a.hubFlag}) })
	}
	if err := a.connect(); err != nil {
		return err
	}
	options.OnOutcome = a.outcomePrinter()
	options.OnError = func(err error) { a.warnf("warning: %v; trying again", err) }
	return a.untilInterrupted(func() error { return a.app.Watch(a.ctx, options.WatchOptions) })
}

// outcomePrinter prints each wake-up, except for a retry that went the same way as the last.
func (a *program) outcomePrinter() func(wake.Outcome) {
	last := map[string]wake.Outcome{}
	return func(outcome wake.Outcome) {
		isRepeat := outcome.Status == wake.Deferred && outcome == last[outcome.To]
		last[outcome.To] = outcome
		if isRepeat {
			return
		}
		line := outcome.To + ": " + string(outcome.Status)
		if outcome.Reason != "" {
			line += ": " + outcome.Reason
		}
		_ = a.say(outcome, "%s", line) // The units are woken whether or not anyone reads this.
	}
}
