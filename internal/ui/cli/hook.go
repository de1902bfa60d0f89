package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/fault"
)

func (a *program) hookCommand() *cobra.Command {
	cmd := leaf("hook HARNESS EVENT", `Handle an event from an agent CLI; you do not run this yourself

parley init has each agent CLI run this command, so that parley learns what a session is doing and
can show it new mail. It always exits 0, and prints nothing when it has nothing to say.`,
		"parley hook claude UserPromptSubmit < payload.json", cobra.ExactArgs(2))
	mayWait := cmd.Flags().Bool("wait", false, "stay while a permission dialog is open, and print a person's answer to it")
	return withoutHub(cmd, func(args []string) error {
		return a.runHook(app.HookCall{Harness: args[0], Event: args[1], MayWait: *mayWait})
	})
}

func (a *program) runHook(call app.HookCall) error {
	call.HubFlag = a.hubFlag
	call.Input = os.Stdin
	call.Abandon = func(err error) {
		a.fail(fault.From(err))
		os.Exit(0)
	}
	output, err := app.Hook(a.ctx, call)
	if err != nil {
		return err
	}
	if output != nil {
		encode(a.out, output)
	}
	return nil
}
