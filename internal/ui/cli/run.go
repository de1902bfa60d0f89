package cli

import (
	"os"

	"github.com/spf13/cobra"
)

func (a *program) runCommand() *cobra.Command {
	cmd := leaf("run --handle NAME -- COMMAND...", `Run a scheduled job under a lasting identity

Each run is the same unit, is shown on stderr the mail that has come since the last, and
keeps its mail and decisions. Signals are passed on to the command. Its exit code passes
through, and status shows it until the next run. A failure is mailed to the owner, once
until a run succeeds.`, "parley run --handle nightly -- ./nightly.sh", cobra.MinimumNArgs(1))
	handle := cmd.Flags().String("handle", "", "the job's `name`")
	cmd.Flags().SetInterspersed(false)
	return a.withHub(cmd, func(argv []string) (err error) {
		a.status, err = a.app.RunJob(a.ctx, *handle, argv, os.Stderr)
		return err
	})
}
