package spar

// MaxRounds is the most calls that one spar makes to its partner.
const MaxRounds = 3

// ClampRounds gives the allowed number of rounds that is nearest to the one requested.
func ClampRounds(requested int) int { return min(max(requested, 1), MaxRounds) }

// Verdict is the judgement that ends a round.
type Verdict string

// The verdicts. The host gives the first four, and parley records the last two.
const (
	Cede        Verdict = "cede"                // the objection is right
	Hold        Verdict = "hold"                // the objection is wrong
	NextRound   Verdict = "next-round"          // the partner must be more specific
	Escalate    Verdict = "escalate"            // nobody can cite anything
	Agreed      Verdict = "no-objection"        // the partner has no objection
	Unreachable Verdict = "partner-unreachable" // the partner did not answer
)

func (v Verdict) hostMayGive() bool { return v == Cede || v == Hold || v == NextRound || v == Escalate }

func (v Verdict) needsEvidence() bool { return v == Cede || v == Hold }

// Outcome is how a spar ended. It is empty while the spar goes on.
type Outcome string

// The outcomes.
const (
	Converged          Outcome = "converged"
	HeldDisagreement   Outcome = "held-disagreement"
	RoundCap           Outcome = "round-cap"
	PartnerUnreachable Outcome = "partner-unreachable"
)

// loop is all that the rules for ending a spar need to remember.
type loop struct {
	Round  int `json:"n"`
	Rounds int `json:"cap"`
	// Failed is set if the last call to the partner failed.
	Failed bool `json:"failed,omitempty"`
	// Last is the last verdict other than Unreachable.
	Last Verdict `json:"last,omitempty"`
}

// endRound ends the current round, and gives the outcome if that ends the spar.
func (l *loop) endRound(v Verdict) Outcome {
	failedTwice := l.Failed && v == Unreachable
	l.Failed = v == Unreachable
	if !l.Failed {
		l.Last = v
	}
	switch {
	case v == Cede || v == Agreed:
		return Converged
	case v == Escalate:
		return HeldDisagreement
	case failedTwice:
		return PartnerUnreachable
	case l.Round < l.Rounds:
		return ""
	}
	return l.outcomeAtCap()
}

// outcomeAtCap is the outcome of a spar that has used all its rounds.
func (l *loop) outcomeAtCap() Outcome {
	switch l.Last {
	case "": // The partner never answered.
		return PartnerUnreachable
	case Hold:
		return HeldDisagreement
	default:
		return RoundCap
	}
}
