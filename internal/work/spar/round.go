package spar

import (
	"context"
	"fmt"

	"github.com/parley/parley/internal/text"
)

// Limits on how much of the partner's objections a ticket carries to the next round.
const (
	maxRecalledClaims = 4
	maxRecalledLength = 240 // characters
)

// Begin calls the partner until it objects or the spar ends.
func (s *Spar) Begin(ctx context.Context) (Report, error) {
	if s.review.Description() == "" {
		if err := s.describe(ctx); err != nil {
			return Report{}, err
		}
	}
	for !s.report.Ended() {
		s.Round++
		objections, err := s.askPartner(ctx)
		if ctx.Err() != nil {
			return Report{}, context.Cause(ctx)
		}
		if err != nil {
			s.record(Ruling{Verdict: Unreachable, Reason: err.Error()})
			continue
		}
		s.report.Objections = objections
		if len(objections) > 0 {
			s.acceptObjections(objections)
			break
		}
		s.record(Ruling{Verdict: Agreed, Reason: s.Partner + " has no objection"})
	}
	return s.currentReport()
}

// Continue takes the host's ruling. A ruling that lacks its evidence is refused, and uses no round.
func (s *Spar) Continue(ctx context.Context, ruling Ruling) (Report, error) {
	if err := s.admit(ruling); err != nil {
		return Report{}, err
	}
	s.record(ruling)
	if s.report.Ended() {
		return s.currentReport()
	}
	s.lastRound = rebuttal(s.Claims, ruling)
	return s.Begin(ctx)
}

func (s *Spar) askPartner(ctx context.Context) ([]Objection, error) {
	s.progress.Waiting(fmt.Sprintf("asking %s (round %d/%d)", s.Partner, s.Round, s.Rounds))
	answer, err := s.review.Ask(ctx, s.partner, s.prompt(partnerTask, "The round before", s.lastRound), s.TimeoutMS)
	if err != nil {
		return nil, err
	}
	objections, err := parseAnswer(answer)
	if err != nil {
		return nil, fmt.Errorf("%s %w", s.partner.Harness.Title, err)
	}
	return objections, nil
}

// acceptObjections checks the objections' citations in place, and keeps the first claims for
// the next round.
func (s *Spar) acceptObjections(objections []Objection) {
	s.Failed = false
	s.Claims = nil
	for _, objection := range objections {
		s.review.CheckAll(objection.Citations)
		if len(s.Claims) < maxRecalledClaims {
			s.Claims = append(s.Claims, text.Line(objection.Claim, maxRecalledLength))
		}
	}
	if left := len(objections) - maxRecalledClaims; left > 0 {
		s.Claims = append(s.Claims, "(and "+text.Count(left, "more objection")+")")
	}
}

// record ends the current round with a ruling.
func (s *Spar) record(ruling Ruling) {
	entry := Entry{Round: s.Round, Rounds: s.Rounds, Ruling: ruling}
	s.report.Entries = append(s.report.Entries, entry)
	s.report.Outcome = s.endRound(ruling.Verdict)
	s.progress.Show(entry.String())
}
