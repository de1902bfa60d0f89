package spar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/team/verdict"
)

// Confirm lets a person keep or change a ruling before it counts.
type Confirm func(Ruling) (Ruling, error)

// Run has the host's harness answer each round, until the spar ends. It runs the
// user's checks first, and never a command that a model wrote.
func (s *Spar) Run(ctx context.Context, checks []string, confirm Confirm) (Report, error) {
	host, err := s.callable(s.Host)
	if err != nil {
		return Report{}, err
	}
	for _, command := range checks {
		s.Progress("running "+command, true)
		s.checks = append(s.checks, s.Cite(ctx, command, ""))
	}
	report, err := s.Begin(ctx)
	for err == nil && report.Outcome == "" {
		s.Progress(strings.TrimSpace(Describe(report.Objections)), false)
		var ruling Ruling
		if ruling, err = s.askHost(ctx, host, report.Objections); err != nil {
			return Report{}, err
		}
		for settled := confirm == nil || !s.Supervised(); !settled; {
			changed, err := confirm(ruling)
			if err != nil {
				return Report{}, err
			}
			if err = s.admit(changed); err != nil {
				s.Progress(err.Error(), false)
			} else {
				ruling, settled = changed, true
			}
		}
		report, err = s.Continue(ctx, ruling)
	}
	return report, err
}

// askHost gives the host two tries at a ruling that can be admitted. If it has no
// evidence, the matter is for a person.
func (s *Spar) askHost(ctx context.Context, host harness.Harness, objections []Objection) (Ruling, error) {
	exchange := Describe(objections)
	var refusal error
	for range 2 {
		s.Progress("asking "+host.Name+" for its verdict", true)
		answer, err := s.call(ctx, host, s.prompt(hostTask, "The partner's objections", exchange))
		if err != nil {
			return Ruling{}, cmp.Or(context.Cause(ctx), error(fault.New(fault.Unconfirmed, "the host gave no verdict: %w", err)))
		}
		ruling, err := s.parseRuling(answer)
		if refusal = cmp.Or(err, s.admit(ruling)); refusal == nil {
			return ruling, nil
		}
		exchange += "\nYour last answer was refused: " + refusal.Error()
	}
	return Ruling{Verdict: Escalate, Reason: "the host gave no verdict that could be admitted: " + refusal.Error()}, nil
}

func (s *Spar) parseRuling(answer string) (Ruling, error) {
	var parsed struct {
		Verdict   Verdict
		Reason    string
		Citations citations
		Shows     []string
	}
	if found, err := decodeFrom(verdict.Unfence(answer), "verdict", &parsed); !found || err != nil {
		return Ruling{}, errors.Join(errors.New("it is not the JSON that was asked for"), err)
	}
	ruling := Ruling{parsed.Verdict, parsed.Reason, parsed.Citations.unchecked()}
	for _, quote := range parsed.Shows {
		i := slices.IndexFunc(s.checks, func(c Citation) bool { return c.showing(quote).ChecksOut() })
		if i < 0 {
			return ruling, fmt.Errorf("no check's output shows %.200q", quote)
		}
		ruling.Evidence = append(ruling.Evidence, s.checks[i].showing(quote))
	}
	return ruling, nil
}

// Gate asks the partner once, and fails unless its answer is well-formed and has no
// objection with a citation that checks out.
func (s *Spar) Gate(ctx context.Context) (Report, error) {
	if err := s.describe(ctx); err != nil {
		return Report{}, err
	}
	if s.review.cut {
		return Report{}, errors.New("the diff is too large for a partner to see whole; commit it in parts")
	}
	report, err := s.Begin(ctx)
	if err == nil && slices.ContainsFunc(report.Objections, func(o Objection) bool { return o.Prose || slices.ContainsFunc(o.Citations, Citation.ChecksOut) }) {
		err = errors.New(Describe(report.Objections))
	}
	return report, err
}
