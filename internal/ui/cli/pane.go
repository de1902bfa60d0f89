package cli

import (
	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/team/wake"
	"github.com/parley/parley/internal/text"
)

func (a *program) screenCommand() *cobra.Command {
	cmd := leaf("read UNIT...", "Print what a unit's pane shows", "parley unit read fixer", cobra.MinimumNArgs(1))
	return a.withHub(cmd, a.forEach(func(name string) error {
		screen, err := a.app.Screen(a.ctx, name)
		if err != nil {
			return err
		}
		return a.say(object{"screen": screen.String()}, "%s", text.Quote(screen.String()))
	}))
}

func (a *program) nudgeCommand() *cobra.Command {
	cmd := leaf("nudge UNIT... --message TEXT", `Give an agent an order, and wake it if it is idle

The exit code is 0 when the agent has received the order, or is busy and will get it at its next
step. parley types nothing into a dialog, a half-written prompt or a screen that it does not
recognise. An agent may nudge only its own children.`,
		"parley unit nudge fixer --message 'Stop and run the tests.'", cobra.MinimumNArgs(1))
	message := a.textFlag(cmd, "message", "m", "the `order`")
	return a.withHub(cmd, func(args []string) error {
		order, err := message.one()
		if err != nil {
			return err
		}
		return a.forEach(func(name string) error { return a.sayOutcome(a.app.Nudge(a.ctx, name, order)) })(args)
	})
}

// sayOutcome prints how far an order got, and returns its error.
func (a *program) sayOutcome(outcome wake.Outcome, orderErr error) error {
	wasAttempted := outcome.To != ""
	errorSaysItAll := orderErr != nil && !a.json
	if !wasAttempted || errorSaysItAll {
		return orderErr
	}
	if err := a.say(outcome, "%s: %s", outcome.To, outcome.Status); err != nil {
		return err
	}
	return orderErr
}

func (a *program) clearCommand() *cobra.Command {
	cmd := leaf("clear UNIT...", "Start a new conversation in an idle agent, which keeps its handle and its mail",
		"parley unit clear fixer", cobra.MinimumNArgs(1))
	return a.withHub(cmd, a.forEach(func(name string) error {
		u, err := a.app.Clear(a.ctx, name)
		if err != nil {
			return err
		}
		return a.say(object{"handle": u.Handle, "cleared": true}, "cleared %s", u.Handle)
	}))
}

func (a *program) focusCommand() *cobra.Command {
	cmd := leaf("focus UNIT", "Bring a unit's pane into view", "parley unit focus fixer", cobra.ExactArgs(1))
	return a.withHub(cmd, func(args []string) error {
		focused, err := a.app.Focus(a.ctx, args[0])
		if err != nil {
			return err
		}
		if !focused.Shown {
			return a.say(focused, "no-op: no client is attached; to see it: %s", focused.Attach)
		}
		return a.say(focused, "showing %s", focused.Handle)
	})
}
