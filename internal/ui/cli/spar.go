package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/work/review"
	"github.com/parley/parley/internal/work/spar"
)

func (a *program) sparCommand() *cobra.Command {
	cmd := leaf("spar [TOPIC]", `Have another vendor's model attack the work, with evidence that parley checks

Each call prints one round and a ticket; answer it with parley spar verdict. From a shell, --host
has parley run both sides. The partner reads a temporary copy, without ignored or secret-like
files, and nothing is stored. A quote that matches shows that the text is there, and not that the
claim is true.`,
		`parley spar --diff 'Is the retry loop safe?'
parley spar --file plan.md --with gemini
parley spar --host claude --with codex --diff=main...fix --check 'go test ./...'`, cobra.ArbitraryArgs)
	var options app.SparOptions
	flags := cmd.Flags()
	flags.StringVar(&options.Spar.Partner, "with", "", "the partner's `harness`")
	flags.StringVar(&options.Spar.Host, "host", "", "the host's `harness`, if not the one that is detected")
	flags.IntVar(&options.Rounds, "rounds", spar.MaxRounds, "the most rounds, from 1 to 3")
	flags.BoolVar(&options.Spar.Step, "step", false, "have the person confirm each verdict")
	flags.StringArrayVar(&options.Run.Checks, "check", nil, "from a shell, a `command` whose output both sides see")
	background := a.reviewFlags(cmd, &options.Spar.Subject, &options.Spar.TimeoutMS)
	cmd.AddCommand(a.verdictCommand())
	return withoutHub(cmd, func(args []string) error {
		if err := readContext(background, &options.Spar.Subject); err != nil {
			return err
		}
		options.Spar.Topic = strings.Join(args, " ")
		return a.runSpar(options)
	})
}

func (a *program) runSpar(options app.SparOptions) error {
	a.catchSignals()
	console := &sparConsole{program: a}
	options.Run.Progress = console
	options.Run.Ask = console.ask
	options.Warnf = a.warnf
	result, err := app.Spar(a.ctx, a.hubFlag, here(), options)
	console.endWait()
	return a.printSpar(result, err)
}

// sparVerdictFlags are the flags of `parley spar verdict`.
type sparVerdictFlags struct {
	ticket     string
	citations  []string
	commands   []string
	shows      []string
	reason     *longText
	background *longText
}

func (a *program) verdictCommand() *cobra.Command {
	cmd := leaf("verdict cede|hold|next-round|escalate --ticket T --reason R", `Answer a round as its host

cede and hold need at least one citation that checks out, and none that does not. Otherwise it is
exit 5, and no round is used.`,
		`parley spar verdict hold --ticket spar1.eJx --reason 'It is bounded.' --cite 'retry.go:14:for range maxAttempts {'
parley spar verdict cede --ticket spar1.eJx --reason 'It fails.' --cite-run 'go test ./retry' --shows 'FAIL: TestRetry'`,
		cobra.ExactArgs(1))
	var flags sparVerdictFlags
	cmd.Flags().StringVar(&flags.ticket, "ticket", "", "the last round's `ticket`")
	cmd.Flags().StringArrayVar(&flags.citations, "cite", nil, "a `citation`: PATH:LINES:QUOTE, or a URL")
	cmd.Flags().StringArrayVar(&flags.commands, "cite-run", nil, "a `command` whose output is evidence")
	cmd.Flags().StringArrayVar(&flags.shows, "shows", nil, "the `text` that the output of the --cite-run holds")
	flags.reason = a.textFlag(cmd, "reason", "", "your `reason`")
	flags.background = a.textFlag(cmd, "context", "", "the `background`, again")
	return withoutHub(cmd, func(args []string) error {
		options, err := flags.parse(spar.Verdict(args[0]))
		if err != nil {
			return err
		}
		a.catchSignals()
		report, err := app.SparVerdict(a.ctx, a.hubFlag, here(), options)
		return a.printSpar(app.SparResult{Report: report}, err)
	})
}

func (f sparVerdictFlags) parse(verdict spar.Verdict) (app.SparVerdictOptions, error) {
	if len(f.commands) != len(f.shows) {
		return app.SparVerdictOptions{}, fault.New(fault.Usage, "each --cite-run needs one --shows")
	}
	reason, err := f.reason.one()
	if err != nil {
		return app.SparVerdictOptions{}, err
	}
	options := app.SparVerdictOptions{Ticket: f.ticket, Ruling: spar.Ruling{Verdict: verdict, Reason: reason}}
	if err := readContext(f.background, &options.Subject); err != nil {
		return app.SparVerdictOptions{}, err
	}
	for _, given := range f.citations {
		citation, err := review.ParseCitation(given)
		if err != nil {
			return app.SparVerdictOptions{}, err
		}
		options.Ruling.Evidence = append(options.Ruling.Evidence, citation)
	}
	for i, command := range f.commands {
		options.Commands = append(options.Commands, app.CitedCommand{Command: command, Shows: f.shows[i]})
	}
	return options, nil
}
