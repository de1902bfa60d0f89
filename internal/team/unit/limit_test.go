package unit

import (
	"slices"
	"testing"
	"time"

	"github.com/parley/parley/internal/sys/hub"
)

func TestALimitIsToldOnceAndTriedLessOften(t *testing.T) {
	now := hub.Time(1000)
	u, effects := Step(worker(Busy), Input{Trigger: LimitHit, At: now})
	if !slices.Equal(effects, []Effect{NoticeLimited}) {
		t.Fatalf("the effects are %v", effects)
	}
	u.Notice = 7
	for _, minutes := range []time.Duration{1, 2, 4, 8, 16, 30, 30} {
		if wait := u.WakeAt.Sub(now); wait != minutes*time.Minute {
			t.Fatalf("it waits %v, and not %d minutes", wait, minutes)
		}
		now = u.WakeAt
		for _, trigger := range []Trigger{SeenIdle, LimitRetried, LimitHit, LimitHit} {
			u, effects = Step(u, Input{Trigger: trigger, At: now})
			if u.Recorded() != Limited || len(effects) > 0 {
				t.Fatalf("at %q it is %s, with %v", trigger, u.Recorded(), effects)
			}
		}
	}
	u, effects = Step(u, Input{Trigger: TurnBegan, At: now})
	if !slices.Equal(effects, []Effect{WithdrawNotice}) || !u.OwesReport || u.WakeAt != now {
		t.Errorf("once its model answers it is %+v, with %v", u, effects)
	}
}

func TestOnlyALikelyResetTimeIsKept(t *testing.T) {
	const now = hub.Time(1e12)
	for offset, isKept := range map[time.Duration]bool{-time.Hour: false, 5 * time.Hour: true, 10000 * time.Hour: false} {
		u, _ := Step(worker(Busy), Input{Trigger: LimitHit, At: now, ResetsAt: now.Add(offset)})
		want := now.Add(firstBackoff)
		if isKept {
			want = now.Add(offset + resetGrace)
		}
		if u.WakeAt != want {
			t.Errorf("with a reset in %v it is woken in %v", offset, u.WakeAt.Sub(now))
		}
	}
}
