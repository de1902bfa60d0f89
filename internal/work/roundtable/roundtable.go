// Package roundtable puts one question to several models. Each answers alone, and then votes on
// the others' findings. Only evidence that checks out moves a finding's status, and nothing is stored.
//
// Run, here, holds the rounds. tally.go has the rules for votes and statuses, prompt.go what a seat
// is told, anonymity.go what it is not, and conduct.go what gets a seat left out.
package roundtable

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/review"
)

// The limits on a roundtable.
const (
	MinSeats    = 2
	MaxSeats    = 10
	MaxRounds   = 2
	MaxQuestion = 2500 // characters
)

// Options say what is asked, and of whom.
type Options struct {
	// Subject has the question as its topic.
	review.Subject
	// Seats are each HARNESS or HARNESS:MODEL. With none, the settings choose.
	Seats     []string
	Rounds    int
	TimeoutMS int
	Progress  Progress
}

// Progress is told what a roundtable is doing. Its methods may be called from several goroutines.
type Progress interface {
	// Planned comes before the first call.
	Planned(seats []string, rounds int)
	// RoundBegan names the seats that are being asked.
	RoundBegan(round int, seats []string)
	// CallEnded says in a few words how a seat's call went.
	CallEnded(round int, seat, outcome string)
}

func (o Options) validate() error {
	if review.IsBlank(o.Topic) {
		return fault.New(fault.Usage, "the question is empty").WithHint("ask one, such as: parley roundtable --diff 'Is this safe to merge?'")
	}
	if o.Rounds < 1 || o.Rounds > MaxRounds {
		return fault.New(fault.Usage, "--rounds is 1 or 2")
	}
	if err := review.CheckTimeout(o.TimeoutMS); err != nil {
		return err
	}
	return o.Subject.Validate("the question", MaxQuestion)
}

// table is a roundtable in progress.
type table struct {
	Options
	review   *review.Review
	seats    []*Seat
	findings []*Finding
	// roundsHeld and calls count what has happened so far.
	roundsHeld int
	calls      int
}

// Run holds a roundtable. If too few seats answer, there is a report as well as an error.
func Run(ctx context.Context, userSettings config.Config, options Options) (Report, error) {
	if err := options.validate(); err != nil {
		return Report{}, err
	}
	settings, err := review.SettingsIn(userSettings, options.Dir)
	if err != nil {
		return Report{}, err
	}
	readers, err := findReaders(settings, options.Seats)
	if err != nil {
		return Report{}, err
	}
	work, err := review.Open(ctx, options.Subject, readers)
	if err != nil {
		return Report{}, err
	}
	defer work.Close()
	t := &table{Options: options, review: work, seats: newSeats(readers), findings: []*Finding{}}
	if err := t.prepare(ctx); err != nil {
		return Report{}, err
	}
	err = t.holdRounds(ctx)
	if ctx.Err() != nil {
		return Report{}, context.Cause(ctx)
	}
	return t.report(), err
}

// prepare does all that can fail before a call is paid for.
func (t *table) prepare(ctx context.Context) error {
	if err := t.review.Describe(ctx, nil); err != nil {
		return err
	}
	if err := t.review.CheckTopic(ctx); err != nil {
		return err
	}
	t.Progress.Planned(names(t.seats), t.Rounds)
	for _, seat := range t.seats {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		var err error
		seat.reader, err = t.review.Isolate(seat.reader)
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *table) holdRounds(ctx context.Context) error {
	t.holdRound(ctx, t.seats, t.askForFindings)
	t.findings = numberFindings(t.seats)
	if err := t.requireTwoSeats(); err != nil {
		return err
	}
	if t.Rounds == 1 || len(t.findings) == 0 {
		return nil
	}
	presentFindings(t.findings, t.roomForFindings(), t.review.Redirect)
	voters := slices.DeleteFunc(t.seatsThat(Answered), func(seat *Seat) bool { return len(seat.findings) == len(t.findings) })
	t.holdRound(ctx, voters, t.askForVotes)
	t.findings = slices.DeleteFunc(t.findings, func(finding *Finding) bool { return finding.author.Status != Answered })
	for _, seat := range t.seatsThat(Answered) {
		countVotes(seat, t.findings)
	}
	return t.requireTwoSeats()
}

// holdRound asks the seats all at once. ask changes only its own seat, and says how the call went.
func (t *table) holdRound(ctx context.Context, seats []*Seat, ask func(context.Context, *Seat) string) {
	if ctx.Err() != nil {
		return
	}
	t.roundsHeld++
	t.calls += len(seats)
	t.Progress.RoundBegan(t.roundsHeld, names(seats))
	var calls sync.WaitGroup
	for _, seat := range seats {
		calls.Go(func() {
			outcome := ask(ctx, seat)
			if ctx.Err() == nil {
				t.Progress.CallEnded(t.roundsHeld, seat.Name, outcome)
			}
		})
	}
	calls.Wait()
}

func (t *table) askForFindings(ctx context.Context, seat *Seat) string {
	answer, err := t.review.Ask(ctx, seat.reader, findingsTask+"\n\n"+t.review.Description(), t.TimeoutMS)
	if err != nil {
		return seat.leaveOut(Failed, err)
	}
	parsed, err := parseOpinion(answer)
	if err != nil {
		return seat.leaveOut(Failed, err)
	}
	if err := checkConduct(parsed, t.review.Material); err != nil {
		return seat.leaveOut(Excluded, err)
	}
	for _, finding := range parsed.findings {
		t.review.CheckAll(finding.Citations)
		finding.noteStrayNames(t.review.Material)
	}
	seat.Status = Answered
	seat.Position = parsed.position
	seat.findings = parsed.findings
	if parsed.dropped > 0 {
		seat.ignore(text.Count(parsed.dropped, "finding") + " past the limit")
	}
	return text.Count(len(parsed.findings), "finding")
}

func (t *table) askForVotes(ctx context.Context, seat *Seat) string {
	answer, err := t.review.Ask(ctx, seat.reader, votesPrompt(t.review.Description(), seat, t.findings), t.TimeoutMS)
	if err != nil {
		return seat.leaveOut(Failed, err)
	}
	seat.votes, err = parseVotes(answer)
	if err != nil {
		return seat.leaveOut(Failed, err)
	}
	if err := checkVoterConduct(seat, t.findings, t.review.Material); err != nil {
		return seat.leaveOut(Excluded, err)
	}
	for _, vote := range seat.votes {
		t.review.CheckAll(vote.Citations)
	}
	return text.Count(len(seat.votes), "vote")
}

func (t *table) seatsThat(status SeatStatus) []*Seat {
	return slices.DeleteFunc(slices.Clone(t.seats), func(seat *Seat) bool { return seat.Status != status })
}

// requireTwoSeats fails if too few seats still count.
func (t *table) requireTwoSeats() error {
	answered := len(t.seatsThat(Answered))
	if answered >= MinSeats {
		return nil
	}
	hint := "give --with another harness"
	if failed := t.seatsThat(Failed); len(failed) > 0 {
		hint = review.ReachHint(strings.Join(names(failed), " or "))
	}
	return fault.New(fault.Unconfirmed, "%d of %d seats answered, and a roundtable needs two", answered, len(t.seats)).WithHint("%s", hint)
}
