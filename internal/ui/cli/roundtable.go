package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/work/roundtable"
)

func (a *program) roundtableCommand() *cobra.Command {
	cmd := leaf("roundtable QUESTION", `Ask several models one question, and have them vote on each other's findings

Each seat is one model. In round 1 it answers alone, and in round 2 it votes on the others'
findings. parley checks every quote, and a vote counts only with one that checks out. Each round
is one paid call to each seat. The seats read a temporary copy, as a spar's partner does, and
nothing is stored. A seat that fails counts for nothing; with fewer than two left, it is exit 6.`,
		`parley roundtable --diff 'Is the retry loop safe?'
parley roundtable --file plan.md --with claude:opus --with claude:sonnet --with codex 'What will go wrong?'`, cobra.ExactArgs(1))
	var options roundtable.Options
	cmd.Flags().StringArrayVar(&options.Seats, "with", nil, "a `seat`, as HARNESS or HARNESS:MODEL; give 2 to 10, or none for spar.partners")
	cmd.Flags().IntVar(&options.Rounds, "rounds", roundtable.MaxRounds, "1 for the answers alone, or 2 for the votes too")
	background := a.reviewFlags(cmd, &options.Subject, &options.TimeoutMS)
	return withoutHub(cmd, func(args []string) error {
		if err := readContext(background, &options.Subject); err != nil {
			return err
		}
		options.Topic = args[0]
		return a.runRoundtable(options)
	})
}

func (a *program) runRoundtable(options roundtable.Options) error {
	a.catchSignals()
	display := startSeatBoard(os.Stderr)
	options.Progress = display
	report, runErr := app.Roundtable(a.ctx, a.hubFlag, here(), options)
	display.stop()
	if report.IsEmpty() {
		return runErr
	}
	if err := a.result(report, func() { a.printRoundtable(report) }); err != nil {
		return err
	}
	return runErr
}
