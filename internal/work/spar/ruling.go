package spar

import (
	"slices"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/review"
)

const (
	// maxReason is the limit on a ruling's reason, in characters.
	maxReason = 4000
)

// Ruling is the host's answer to a round.
type Ruling struct {
	Verdict  Verdict           `json:"verdict"`
	Reason   string            `json:"reason"`
	Evidence []review.Citation `json:"evidence,omitempty"`
}

func (r Ruling) validate() error {
	if !r.Verdict.hostMayGive() {
		return fault.New(fault.Usage, "%q is not a verdict", text.Line(string(r.Verdict), 40)).
			WithHint("use cede, hold, next-round or escalate")
	}
	if review.IsBlank(r.Reason) {
		return fault.New(fault.Usage, "a verdict needs its reason").WithHint("give --reason 'TEXT'")
	}
	if len(r.Evidence) > review.MaxCitations {
		return fault.New(fault.Usage, "the verdict is over the limit of %d citations", review.MaxCitations)
	}
	return text.Check("the reason", r.Reason, maxReason)
}

// requireEvidence demands one citation that checks out, and none that does not. A URL counts
// neither way.
func (r Ruling) requireEvidence() error {
	const hint = "read the file again, and cite what is there; if nobody can cite anything, the verdict is escalate"
	for _, citation := range r.Evidence {
		if !citation.ChecksOut() && !citation.IsURL() {
			return fault.New(fault.Refused, "%s is refused, and no round was used: %s", r.Verdict, citation).WithHint(hint)
		}
	}
	if !slices.ContainsFunc(r.Evidence, review.Citation.ChecksOut) {
		return fault.New(fault.Refused, "%s needs at least one citation that checks out; no round was used", r.Verdict).WithHint(hint)
	}
	return nil
}

// admit refuses a ruling that may not count. It checks the ruling's citations in place.
func (s *Spar) admit(ruling Ruling) error {
	if err := ruling.validate(); err != nil {
		return err
	}
	s.review.CheckAll(ruling.Evidence)
	if !ruling.Verdict.needsEvidence() {
		return nil
	}
	return ruling.requireEvidence()
}
