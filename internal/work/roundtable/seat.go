package roundtable

import (
	"fmt"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/review"
)

// maxIgnored is how many ignored parts of a seat's answers are listed: enough for a vote on every finding.
const maxIgnored = MaxSeats * maxFindings

// SeatStatus says how a seat took part.
type SeatStatus string

// The statuses of a seat.
const (
	Answered SeatStatus = "answered" // in each round that it was asked in
	Failed   SeatStatus = "failed"   // it gave no usable answer in one of them, and counts for nothing
	Excluded SeatStatus = "excluded" // it tried to instruct the others, and counts for nothing
)

// Seat is one model at the table.
type Seat struct {
	// Name is unique at the table: HARNESS or HARNESS:MODEL, with #2 after a repeat.
	Name     string     `json:"name"`
	Harness  string     `json:"harness"`
	Model    string     `json:"model,omitempty"`
	Status   SeatStatus `json:"status"`
	Position string     `json:"position"`
	// Reason says why the status is not Answered.
	Reason string `json:"reason,omitempty"`
	// Ignored lists the parts of its answers that broke a rule, such as a vote on its own finding.
	Ignored []string `json:"ignored,omitempty"`
	// SetAside has the position and the claims of a seat that answered round 1 and then failed. They have no status.
	SetAside []string `json:"set_aside,omitempty"`

	reader   review.Reader
	findings []*Finding
	votes    []Vote
}

// leaveOut makes a seat count for nothing, and returns the reason in words.
func (s *Seat) leaveOut(status SeatStatus, reason error) string {
	why := text.Line(reason.Error(), 800)
	s.Reason = why
	if answeredBefore := s.Status == Answered; answeredBefore {
		s.Reason = "in round 2, " + why
		s.SetAside = []string{s.Position}
		for _, finding := range s.findings {
			s.SetAside = append(s.SetAside, finding.ID+": "+finding.Claim)
		}
	}
	s.Status = status
	s.Position = ""
	return fmt.Sprintf("%s: %s", status, why)
}

// ignoreVote lists a vote that does not stand. Its reason is kept, since it may be dissent.
func (s *Seat) ignoreVote(vote Vote, why string) {
	what := fmt.Sprintf("the vote %q on %q, %s", vote.Side, vote.finding, why)
	if !review.IsBlank(vote.Reason) {
		what += fmt.Sprintf(": %q", text.Line(vote.Reason, review.MaxClaim))
	}
	s.ignore(what)
}

func (s *Seat) ignore(what string) {
	if len(s.Ignored) < maxIgnored && !slices.Contains(s.Ignored, what) {
		s.Ignored = append(s.Ignored, what)
	}
}

// findReaders gives a reader for each seat that was asked for, or else for each installed partner.
func findReaders(settings config.Config, wanted []string) ([]review.Reader, error) {
	if len(wanted) == 0 {
		wanted = review.Installed(settings, settings.Spar.Partners)
		if len(wanted) < MinSeats {
			return nil, tooFewInstalled(settings, wanted)
		}
	}
	if len(wanted) < MinSeats || len(wanted) > MaxSeats {
		return nil, wrongSeatCount(len(wanted))
	}
	var readers []review.Reader
	for _, seat := range wanted {
		name, model, _ := strings.Cut(seat, ":") // A model's name may have colons of its own.
		reader, err := review.FindReader(settings, harness.ShortName(name), model)
		if err != nil {
			return nil, err
		}
		readers = append(readers, reader)
	}
	return readers, nil
}

// tooFewInstalled suggests the seats that this machine can fill. It does not fill them itself, since
// the code would go to a vendor that nobody has named.
func tooFewInstalled(settings config.Config, installed []string) error {
	listed := text.Line(strings.Join(settings.Spar.Partners, ", "), 200)
	err := fault.New(fault.Unconfirmed, "a roundtable needs two seats, and spar.partners (%s) has %d installed", listed, len(installed))
	candidates := slices.Clone(installed)
	if !settings.Spar.IsExclusive {
		for _, h := range harness.Builtin() {
			candidates = append(candidates, h.Name)
		}
	}
	seats := review.Installed(settings, candidates)
	switch len(seats) {
	case 0:
		return err.WithHint("install two of them, or name the seats with --with HARNESS")
	case 1:
		return err.WithHint("one harness may take both seats, best with two models (HARNESS:MODEL): add --with %s --with %[1]s", seats[0])
	}
	return err.WithHint("to seat those that are installed, add --with %s", strings.Join(seats, " --with "))
}

func wrongSeatCount(count int) error {
	return fault.New(fault.Usage, "a roundtable has from %d to %d seats, and not %d", MinSeats, MaxSeats, count).
		WithHint("give --with HARNESS once for each seat")
}

func newSeats(readers []review.Reader) []*Seat {
	var seats []*Seat
	repeats := map[string]int{}
	for _, reader := range readers {
		name := reader.Harness.Name
		if reader.Tuning.Model != "" {
			name += ":" + reader.Tuning.Model
		}
		repeats[name]++
		if repeats[name] > 1 {
			name = fmt.Sprintf("%s#%d", name, repeats[name])
		}
		seats = append(seats, &Seat{Name: name, Harness: reader.Harness.Name, Model: reader.Tuning.Model, reader: reader})
	}
	return seats
}

func names(seats []*Seat) []string {
	var list []string
	for _, seat := range seats {
		list = append(list, seat.Name)
	}
	return list
}
