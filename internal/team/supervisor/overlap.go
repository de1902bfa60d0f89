package supervisor

import (
	"context"
	"slices"
	"time"

	"github.com/parley/parley/internal/team/status"
	"github.com/parley/parley/internal/team/unit"
)

const (
	// overlapsEvery is the time between two looks for overlaps while a unit is at work.
	overlapsEvery = 30 * time.Second
	// overlapRestFactor keeps large worktrees from keeping the supervisor busy: after a look it
	// rests this many times as long as that took.
	overlapRestFactor = 20
)

// overlapWatch is what the supervisor remembers of its last look for overlaps.
type overlapWatch struct {
	// activity sums up the times at which the units last changed state or used git.
	activity int64
	lookedAt time.Time
	// checkedAt is when activity was last worked out.
	checkedAt time.Time
}

// startLookingForOverlaps looks when a turn has ended or git has been used, and now and then
// during a turn. While none is known to be running, it reads no worktree.
func (s *Supervisor) startLookingForOverlaps(ctx context.Context, active []unit.Unit) {
	key := jobKey{task: "overlaps"}
	if time.Since(s.overlaps.checkedAt) < observeEvery || !s.jobs.canStart(key) {
		return
	}
	s.overlaps.checkedAt = time.Now()
	units := slices.DeleteFunc(slices.Clone(active), func(u unit.Unit) bool { return u.Worktree.IsZero() || u.Elsewhere() })
	if len(units) < 2 {
		return
	}
	var activity int64
	for _, u := range units {
		activity += int64(u.Since()) + u.Worktree.LastGitUse().UnixMicro() + int64(len(u.Pending))
	}
	isDue := slices.ContainsFunc(units, isInTurn) && time.Since(s.overlaps.lookedAt) > overlapsEvery
	if activity == s.overlaps.activity && !isDue {
		return
	}
	s.overlaps.activity = activity
	s.overlaps.lookedAt = time.Now()
	s.jobs.start(key, func() jobResult {
		began := time.Now()
		err := status.SurveyWorktrees(ctx, units).TellOverlaps(ctx, s.Hub)
		return jobResult{err: err, rest: overlapRestFactor * time.Since(began)}
	})
}

// isInTurn goes by hooks alone. Without them, a unit's recorded state may stand for hours.
func isInTurn(u unit.Unit) bool { return u.Hooked && u.Recorded() == unit.Busy }
