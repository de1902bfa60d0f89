package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/fault"
)

func (a *program) hookCommand() *cobra.Command {
	cmd := leaf("hook HARNESS EVENT", `Take a harness's hook; init installs these

It always exits 0, and prints nothing when it has nothing to say.`,
		"parley hook claude UserPromptSubmit < payload.json", cobra.ExactArgs(2))
	return withoutHub(cmd, func(args []string) error { return a.runHook(args[0], args[1]) })
}

func (a *program) runHook(harnessName, eventName string) error {
	output, err := app.Hook(a.ctx, app.HookCall{
		HubFlag: a.hubFlag,
		Harness: harnessName,
		Event:   eventName,
		Input:   os.Stdin,
		Abandon: func(err error) {
			a.fail(fault.From(err))
			os.Exit(0)
		},
	})
	if err != nil {
		return err
	}
	if output != nil {
		encode(a.out, output)
	}
	return nil
}
