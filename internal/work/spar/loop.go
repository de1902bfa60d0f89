package spar

// MaxRounds is the most calls that one spar makes to its partner.
const MaxRounds = 3

// Verdict is what settles a round.
type Verdict string

// The host gives the first four.
const (
	Cede      Verdict = "cede"
	Hold      Verdict = "hold"
	NextRound Verdict = "next-round"
	Escalate  Verdict = "escalate"
	// Agreed is the partner's having no objection, and Unreachable its not answering.
	Agreed      Verdict = "no-objection"
	Unreachable Verdict = "partner-unreachable"
)

// Outcome is how a spar ended.
type Outcome string

// The outcomes.
const (
	Converged          Outcome = "converged"
	HeldDisagreement   Outcome = "held-disagreement"
	RoundCap           Outcome = "round-cap"
	PartnerUnreachable Outcome = "partner-unreachable"
)

// loop is the rules of a spar, and all that they need to remember.
type loop struct {
	Round  int     `json:"n"`
	Rounds int     `json:"cap"`
	Failed bool    `json:"failed,omitempty"` // the last call did
	Last   Verdict `json:"last,omitempty"`   // the host's last
}

// settle ends the current round, and gives the outcome if that ends the spar.
func (l *loop) settle(v Verdict) Outcome {
	failedTwice := l.Failed && v == Unreachable
	if l.Failed = v == Unreachable; !l.Failed {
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
	case l.Last == "":
		return PartnerUnreachable
	case l.Last == Hold:
		return HeldDisagreement
	}
	return RoundCap
}
