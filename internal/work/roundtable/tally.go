package roundtable

import (
	"slices"
	"strconv"

	"github.com/parley/parley/internal/work/review"
)

// idPrefix begins a finding's id, as in f3.
const idPrefix = "f"

// Status says what the evidence makes of a finding. No number of votes changes it.
type Status string

// The statuses of a finding.
const (
	Supported   Status = "supported"   // its evidence checks out, and no counted vote disputes it
	Disputed    Status = "disputed"    // its evidence checks out, and so does that of a vote against it
	Unsupported Status = "unsupported" // its own evidence does not check out
)

// Side is what a vote says of a finding.
type Side string

// The sides.
const (
	Agree   Side = "agree"
	Dispute Side = "dispute"
)

// Finding is one claim of one seat.
type Finding struct {
	ID        string            `json:"id"`
	Seat      string            `json:"seat"`
	Claim     string            `json:"claim"`
	Citations []review.Citation `json:"citations"`
	Status    Status            `json:"status"`
	// Challenged is set once another seat has cast a vote on it that counts.
	Challenged bool   `json:"challenged"`
	Votes      []Vote `json:"votes"`
	// Shortened is set if the other seats were shown only its beginning.
	Shortened bool `json:"shortened,omitempty"`

	author *Seat
	// presented is the finding as the other seats read it.
	presented string
	// strayNames are the models' names that it has and the work does not, in lower case.
	strayNames []string
}

// Vote is one seat's judgement of another's finding.
type Vote struct {
	Seat      string            `json:"seat"`
	Side      Side              `json:"vote"`
	Reason    string            `json:"reason"`
	Citations []review.Citation `json:"citations"`
	// Counted is set if one of its citations checks out.
	Counted bool `json:"counted"`

	finding string
}

// numberFindings lists the seats' findings, each with its id and the status that its own evidence gives it.
func numberFindings(seats []*Seat) []*Finding {
	findings := []*Finding{}
	for _, seat := range seats {
		for _, finding := range seat.findings {
			findings = append(findings, finding)
			finding.ID = idPrefix + strconv.Itoa(len(findings))
			finding.Seat = seat.Name
			finding.author = seat
			finding.Votes = []Vote{}
			finding.Status = statusByEvidence(finding.Citations)
		}
	}
	return findings
}

// statusByEvidence demands a citation that checks out, and none that is shown to be false.
func statusByEvidence(citations []review.Citation) Status {
	hasFalseQuote := slices.ContainsFunc(citations, func(c review.Citation) bool { return c.Check == review.Mismatch })
	if hasFalseQuote || !slices.ContainsFunc(citations, review.Citation.ChecksOut) {
		return Unsupported
	}
	return Supported
}

// countVotes adds the votes of a seat that has answered round 2 to the findings, at most one to each.
func countVotes(seat *Seat, findings []*Finding) {
	standing := standingVotes(seat, findings)
	for _, finding := range findings {
		if vote, hasVoted := standing[finding.ID]; hasVoted {
			finding.add(vote)
		}
	}
}

// standingVotes gives a seat's one vote on each finding, by id. The seat lists what is ignored.
func standingVotes(seat *Seat, findings []*Finding) map[string]Vote {
	authors := map[string]*Seat{}
	for _, finding := range findings {
		authors[finding.ID] = finding.author
	}
	standing := map[string]Vote{}
	for _, vote := range seat.votes {
		vote.Seat = seat.Name
		vote.Counted = slices.ContainsFunc(vote.Citations, review.Citation.ChecksOut)
		earlier, isRepeat := standing[vote.finding]
		switch {
		case authors[vote.finding] == nil:
			seat.ignoreVote(vote, "which is not among the findings")
		case authors[vote.finding] == seat:
			seat.ignoreVote(vote, "which is its own")
		case vote.Side != Agree && vote.Side != Dispute:
			seat.ignoreVote(vote, "which is neither agree nor dispute")
		case isRepeat:
			seat.ignore("all but one of its votes on " + vote.finding)
			standing[vote.finding] = stronger(earlier, vote)
		default:
			standing[vote.finding] = vote
		}
	}
	return standing
}

// stronger chooses between a seat's two votes on one finding. Dissent is never the one to go.
func stronger(earlier, later Vote) Vote {
	bringsDissent := later.Side == Dispute && earlier.Side == Agree
	bringsEvidence := later.Side == earlier.Side && later.Counted && !earlier.Counted
	if bringsDissent || bringsEvidence {
		return later
	}
	return earlier
}

func (f *Finding) add(vote Vote) {
	f.Votes = append(f.Votes, vote)
	if !vote.Counted {
		return
	}
	f.Challenged = true
	if vote.Side == Dispute && f.Status == Supported {
		f.Status = Disputed
	}
}
