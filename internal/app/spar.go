package app

import (
	"context"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/work/review"
	"github.com/parley/parley/internal/work/spar"
)

// SparOptions say what `parley spar` is to do.
type SparOptions struct {
	// Spar says what the spar is about. Its Dir and Task come from the origin, and so does its
	// Host if that is empty.
	Spar   spar.Options
	Rounds int
	// Run is for a shell that names the host, where parley runs both sides. Its Ask is used only
	// if the shell has a terminal.
	Run spar.RunOptions
	// Warnf is told of a number of rounds that had to be changed.
	Warnf func(format string, args ...any)
}

// SparResult is where a spar stands.
type SparResult struct {
	Report spar.Report
	// RanBothSides is set if parley answered for the host. Every round has then gone to Progress.
	RanBothSides bool
}

// Spar begins a spar. If a shell names the host, parley runs both sides to the end. Otherwise
// the caller is the host, and answers the first round with SparVerdict.
//
// Anyone may spar, since a spar stores nothing and creates no hub. If the partner is
// unreachable, there is a report as well as an error.
func Spar(ctx context.Context, hubFlag string, origin caller.Origin, options SparOptions) (SparResult, error) {
	runsBothSides := options.Spar.Host != "" && !origin.InAgent()
	if len(options.Run.Checks) > 0 && !runsBothSides {
		return SparResult{}, fault.New(fault.Usage, "--check is for a shell that gives --host").
			WithHint("as host, cite a command with: parley spar verdict --cite-run")
	}
	rounds := spar.ClampRounds(options.Rounds)
	if rounds != options.Rounds {
		options.Warnf("--rounds is from 1 to %d, so it is %d", spar.MaxRounds, rounds)
	}
	if options.Spar.Host == "" {
		options.Spar.Host = origin.Host.Name
	}
	options.Spar.RunsHost = runsBothSides
	settings, subject, err := prepareReview(ctx, hubFlag, origin, options.Spar.Subject)
	if err != nil {
		return SparResult{}, err
	}
	options.Spar.Subject = subject
	session, err := spar.Open(ctx, settings, options.Spar, rounds)
	if err != nil {
		return SparResult{}, err
	}
	defer session.Close()
	if !runsBothSides {
		report, err := session.Begin(ctx)
		return SparResult{Report: report}, err
	}
	if !origin.HasTerminal {
		options.Run.Ask = nil
	}
	report, err := session.Run(ctx, options.Run)
	return SparResult{Report: report, RanBothSides: true}, err
}

// SparVerdictOptions are the host's answer to a round.
type SparVerdictOptions struct {
	Ticket string
	Ruling spar.Ruling
	// Commands are run, and added to the ruling's evidence.
	Commands []CitedCommand
	// Subject has the context, which a ticket does not carry.
	Subject review.Subject
}

// CitedCommand is a command whose output is evidence.
type CitedCommand struct {
	Command string
	// Shows is the text that the output must hold.
	Shows string
}

// SparVerdict answers a round, and gives the next round or the outcome. If the partner is
// unreachable, there is a report as well as an error.
func SparVerdict(ctx context.Context, hubFlag string, origin caller.Origin, options SparVerdictOptions) (spar.Report, error) {
	settings, subject, err := prepareReview(ctx, hubFlag, origin, options.Subject)
	if err != nil {
		return spar.Report{}, err
	}
	session, err := spar.Reopen(ctx, settings, options.Ticket, subject)
	if err != nil {
		return spar.Report{}, err
	}
	defer session.Close()
	ruling := options.Ruling
	for _, cited := range options.Commands {
		ruling.Evidence = append(ruling.Evidence, session.Cite(ctx, cited.Command, cited.Shows))
	}
	return session.Continue(ctx, ruling)
}

// prepareReview reads the user's settings, and adds the caller's directory and task to a subject.
func prepareReview(ctx context.Context, hubFlag string, origin caller.Origin, s review.Subject) (config.Config, review.Subject, error) {
	settings, location, err := Locate(hubFlag)
	if err != nil {
		return config.Config{}, review.Subject{}, err
	}
	s.Dir = origin.Dir
	s.Task = TaskOf(ctx, location, origin)
	return settings, s, nil
}
