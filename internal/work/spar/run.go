package spar

import (
	"context"
	"fmt"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/team/verdict"
	"github.com/parley/parley/internal/work/review"
)

// hostTries is how many answers the host may give to one round.
const hostTries = 2

// Progress is told what a spar is doing.
type Progress interface {
	// Waiting says that a wait has begun. It lasts until the next call, question or return.
	Waiting(what string)
	// Show gives a part of the transcript, such as the objections or a verdict.
	Show(lines string)
}

// silent is the Progress that shows nothing.
type silent struct{}

func (silent) Waiting(string) {}
func (silent) Show(string)    {}

// RunOptions say how Run drives a spar.
type RunOptions struct {
	// Checks are the user's commands, whose output both sides see.
	Checks []string
	// Progress may be nil.
	Progress Progress
	// Ask is nil if no person is there to ask.
	Ask Ask
}

// Run has the host's harness answer each round, until the spar ends. It runs the user's checks
// first, and never a command that a model wrote.
func (s *Spar) Run(ctx context.Context, options RunOptions) (Report, error) {
	host, err := review.FindReader(s.settings, s.Host, "")
	if err != nil {
		return Report{}, err
	}
	if options.Progress != nil {
		s.progress = options.Progress
	}
	for _, command := range options.Checks {
		s.progress.Waiting("running " + command)
		s.checks = append(s.checks, s.runCommand(ctx, command))
	}
	report, err := s.playRounds(ctx, host, options.Ask)
	report.Next = NextDone // Run does its own asking, so nothing is left for a host to do.
	if err != nil {
		return report, err
	}
	if options.Ask != nil && s.personConfirmsOutcome() {
		report.NextStep = askForNextStep(options.Ask, report)
		report.PersonChoseStep = true
	}
	return report, nil
}

func (s *Spar) playRounds(ctx context.Context, host review.Reader, ask Ask) (Report, error) {
	report, err := s.Begin(ctx)
	if err != nil {
		return report, err
	}
	for !report.Ended() {
		s.progress.Show(strings.TrimSpace(Describe(report.Objections)))
		ruling, err := s.askHost(ctx, host, report.Objections)
		if err != nil {
			return Report{}, err
		}
		if ask != nil && s.personConfirmsVerdicts() {
			ruling, err = s.confirmRuling(ask, ruling)
			if err != nil {
				return Report{}, err
			}
		}
		report, err = s.Continue(ctx, ruling)
		if err != nil {
			return report, err
		}
	}
	return report, nil
}

// askHost asks the host for a ruling that can be admitted. If the host gives none, the ruling
// is to escalate to a person.
func (s *Spar) askHost(ctx context.Context, host review.Reader, objections []Objection) (Ruling, error) {
	exchange := Describe(objections)
	refusal := ""
	for range hostTries {
		s.progress.Waiting("asking " + s.Host + " for its verdict")
		answer, err := s.review.Ask(ctx, host, s.prompt(hostTask, "The partner's objections", exchange), s.TimeoutMS)
		if ctx.Err() != nil {
			return Ruling{}, context.Cause(ctx)
		}
		if err != nil {
			return Ruling{}, fault.New(fault.Unconfirmed, "the host gave no verdict: %w", err)
		}
		ruling, err := s.admitAnswer(answer)
		if err == nil {
			return ruling, nil
		}
		refusal = err.Error()
		exchange += "\nYour last answer was refused: " + refusal
	}
	return Ruling{Verdict: Escalate, Reason: "the host gave no verdict that could be admitted: " + refusal}, nil
}

// admitAnswer reads the host's answer as a ruling, and refuses one that may not count.
func (s *Spar) admitAnswer(answer string) (Ruling, error) {
	var parsed struct {
		Verdict   Verdict
		Reason    string
		Citations review.RawCitations
		Shows     []string
	}
	if err := verdict.DecodeObject(verdict.Unfence(answer), &parsed, "verdict"); err != nil {
		return Ruling{}, fmt.Errorf("it is not the JSON that was asked for: %w", err)
	}
	ruling := Ruling{Verdict: parsed.Verdict, Reason: parsed.Reason, Evidence: review.UncheckedCitations(parsed.Citations)}
	for _, quote := range parsed.Shows {
		citation, err := s.citeCheck(quote)
		if err != nil {
			return Ruling{}, err
		}
		ruling.Evidence = append(ruling.Evidence, citation)
	}
	if err := s.admit(ruling); err != nil {
		return Ruling{}, err
	}
	return ruling, nil
}

// citeCheck cites the first of the user's checks whose output holds a quote.
func (s *Spar) citeCheck(quote string) (review.Citation, error) {
	for _, check := range s.checks {
		if citation := check.QuotingOutput(quote); citation.ChecksOut() {
			return citation, nil
		}
	}
	return review.Citation{}, fmt.Errorf("no check's output shows %.200q", quote)
}
