package wake

import (
	"context"
	"time"

	"github.com/parley/parley/internal/team/unit"
)

// pollInterval is the time between two checks of a condition that is being waited for.
const pollInterval = 5 * time.Millisecond

// clock is the passing of time, which tests replace.
type clock interface {
	now() time.Time
	// sleep returns false, at once, if ctx ends first.
	sleep(ctx context.Context, d time.Duration) bool
}

type realClock struct{}

func (realClock) now() time.Time { return time.Now() }

func (realClock) sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// waitFor reports whether a condition came true within the limit. It checks at least once.
func waitFor(ctx context.Context, c clock, limit time.Duration, condition func() bool) bool {
	deadline := c.now().Add(limit)
	for !condition() {
		if !c.now().Before(deadline) || !c.sleep(ctx, pollInterval) {
			return false
		}
	}
	return true
}

// age is how long u has been in its state. The hub's clock may be ahead of this machine's.
func age(c clock, u unit.Unit) time.Duration { return c.now().Sub(u.Since().UTC()).Abs() }
