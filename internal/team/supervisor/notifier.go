package supervisor

import (
	"context"
	"fmt"

	"github.com/parley/parley/internal/fault"
)

// Notifier tells the person of what needs them, and takes their answers.
type Notifier interface {
	HasWork(context.Context) (bool, error)
	// Run returns when it has no more work, or its context ends.
	Run(context.Context) error
}

var notifierJob = jobKey{task: "notify"}

// notifierHasWork only notes an error, so that damaged settings hold up no wake-up. The
// supervisor does not leave while it cannot tell, unless only a person can mend the cause.
func (s *Supervisor) notifierHasWork(ctx context.Context) bool {
	if s.jobs.running[notifierJob] {
		return true
	}
	hasWork, err := s.Notifier.HasWork(ctx)
	if err != nil && ctx.Err() == nil {
		s.noteError(fmt.Errorf("notifications: %w", err))
	}
	return hasWork || err != nil && !fault.Is(err, fault.Usage)
}

// startNotifying runs the notifier as a job, so that a slow server delays nothing else.
func (s *Supervisor) startNotifying(ctx context.Context, found survey) {
	if !found.hasNotifications {
		return
	}
	if !s.holdsLock {
		s.Delegate()
		return
	}
	s.jobs.start(notifierJob, func() jobResult {
		if err := s.Notifier.Run(ctx); err != nil && ctx.Err() == nil {
			return jobResult{err: fmt.Errorf("notifications: %w", err), rest: observeEvery}
		}
		return jobResult{}
	})
}
