package cli

import (
	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/team/wake"
)

func (a *program) interruptCommand() *cobra.Command {
	cmd := leaf("interrupt UNIT...", `Stop what an agent is doing, and leave it open

The agent keeps its conversation. The exit code is 0 when its turn is seen to have stopped, or none
was running. parley presses no key in a dialog, a half-written prompt or a screen that it does not
recognise. An agent may interrupt only its own children.`,
		"parley unit interrupt fixer\nparley unit interrupt fixer -m 'Leave the parser alone; fix the lexer.'", cobra.MinimumNArgs(1))
	message := a.textFlag(cmd, "message", "m", "an `order` to give it once it has stopped")
	return a.withHub(cmd, func(args []string) error {
		order, err := message.one()
		if err != nil {
			return err
		}
		return a.forEach(func(name string) error { return a.interrupt(name, order) })(args)
	})
}

func (a *program) interrupt(name, order string) error {
	outcome, err := a.app.Interrupt(a.ctx, name, order)
	switch {
	case err != nil || order != "":
		return a.sayOutcome(outcome, err)
	case outcome.Status == wake.Taken:
		return a.say(outcome, "%s: stopped", outcome.To)
	}
	return a.say(outcome, "%s: %s", outcome.To, outcome.Reason)
}
