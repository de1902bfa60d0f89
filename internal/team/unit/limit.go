package unit

import (
	"time"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
)

const (
	// With no reset time, the wait before a wake-up doubles from firstBackoff to maxBackoff.
	firstBackoff = time.Minute
	maxBackoff   = 30 * time.Minute
	// resetGrace allows for the provider's clock, and for a harness that carries on by itself.
	resetGrace = 5 * time.Second
	// maxLimit is the furthest reset time that is believed.
	maxLimit = 32 * 24 * time.Hour
)

// limit is what is known of the limit on a Limited unit.
type limit struct {
	// resetsAt is zero if the harness did not say.
	resetsAt hub.Time
	// retrying is set while a turn is running that has had no answer yet.
	retrying bool
	// refusals counts the turns in a row that the limit has ended.
	refusals int
}

// LimitInput is the input for a limit that a harness has reported.
func LimitInput(l harness.Limit) Input {
	in := Input{Trigger: LimitHit}
	if l.Retrying {
		in.Trigger = LimitRetried
	}
	if !l.ResetsAt.IsZero() {
		in.ResetsAt = hub.Time(l.ResetsAt.UnixMilli())
	}
	return in
}

// LimitResetsAt is when a limited unit's limit ends, or zero if its harness did not say.
func (u Unit) LimitResetsAt() hub.Time { return u.life.limit.resetsAt }

// IsRetrying reports whether u is limited and in a turn, so that it needs no wake-up.
func (u Unit) IsRetrying() bool { return u.life.limit.retrying }

// CarriesOnAt is when a limited unit that is not retrying is to be woken.
func (u Unit) CarriesOnAt() hub.Time {
	l := u.life.limit
	backoff := firstBackoff
	for i := 1; i < l.refusals && backoff < maxBackoff; i++ {
		backoff *= 2
	}
	afterBackoff := u.life.since.Add(min(backoff, maxBackoff))
	switch {
	case l.resetsAt == 0:
		return afterBackoff
	case l.refusals > 1: // The last reset time was wrong, and this one may be too.
		return max(afterBackoff, l.resetsAt.Add(resetGrace))
	}
	return l.resetsAt.Add(resetGrace)
}

// DescribeLimit says how a limited unit stands, in words that can follow "it is".
func (u Unit) DescribeLimit() string {
	switch {
	case u.LimitResetsAt() != 0:
		return "rate-limited until " + u.LimitResetsAt().String()
	case u.IsRetrying():
		return "rate-limited, and is trying again"
	}
	return "rate-limited, and will be tried again at " + u.CarriesOnAt().String()
}

// limited is the transition for both LimitHit and LimitRetried. A unit stays Limited through any number
// of tries, until its model answers, so that its parent is told once.
func limited(u Unit, in Input) Unit {
	retrying := in.Trigger == LimitRetried
	isNews := u.life.state != Limited || u.life.limit.retrying != retrying
	u = u.withState(Limited, in.At)
	if isNews {
		u.life.since = in.At
		u.life.limit = limit{retrying: retrying, refusals: u.life.limit.refusals}
	}
	if isNews && !retrying {
		u.life.limit.refusals++
		u.Interrupted = false // The limit, and not a key, has ended this turn.
	}
	if in.ResetsAt > in.At && in.ResetsAt.Sub(in.At) < maxLimit {
		u.life.limit.resetsAt = in.ResetsAt
	}
	u.WakeAt = u.CarriesOnAt() // This also keeps a supervisor watching a unit that is retrying.
	return u
}
