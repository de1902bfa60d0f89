package conductor

import (
	"testing"
	"testing/synctest"
	"time"
)

// Otherwise two limited harnesses would pass a task back and forth every few seconds.
func TestTheBackoffDoublesForWorkersInPanes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &rotation{limits: map[string]limit{}}
		for want := minBackoff; want < maxBackoff; want *= 2 {
			r.keepLimited("h")
			if got := time.Until(r.backOff("h", time.Time{})); got != want {
				t.Fatalf("it is left alone for %s, and not %s", got, want)
			}
			time.Sleep(want + time.Second)
		}
	})
}

func TestAKnownResetIsNotForgotten(t *testing.T) {
	r := &rotation{limits: map[string]limit{}}
	reset := time.Now().Add(time.Hour)
	r.backOff("h", reset)
	if until := r.backOff("h", time.Time{}); !until.Equal(reset) {
		t.Fatalf("it is left alone until %s, and not %s", until, reset)
	}
}
