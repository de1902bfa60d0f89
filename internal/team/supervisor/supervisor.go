// Package supervisor is the one background process for each hub and machine. It notices
// when units end, retries wake-ups, sends notifications, and cleans up after commands that were killed.
//
// Ensure starts it on demand. It exits when it has nothing to watch, and the next command
// or hook starts it again if it dies. It keeps nothing that it cannot read again from the
// hub, so it may be killed at any time.
package supervisor

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/spawn"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/wake"
)

const (
	// tick is the longest time between two rounds. The end of a process, or the time for a
	// retry, comes with no change to the hub.
	tick = time.Second
	// afterChange is the least time between a change and the next round. A sender on this
	// machine wakes its recipient itself, and is given the time to begin.
	afterChange = 20 * time.Millisecond
	// restFactor keeps a busy hub from keeping the supervisor busy: after a change it rests
	// this many times as long as its last round took.
	restFactor = 10
	// maxBackoff is the longest wait after an error.
	maxBackoff = 15 * time.Second
	// repeatErrorAfter is how soon the same error is reported again.
	repeatErrorAfter = time.Minute
)

// Services are what the supervisor works through.
type Services struct {
	Wake  *wake.Service
	Spawn *spawn.Service
}

// Options are what a Supervisor needs.
type Options struct {
	Hub *hub.Hub
	Log *slog.Logger
	// Services is called for each round, so that a change to the user's settings takes effect.
	Services func() Services
	// Notifier is run by the one supervisor that holds the lock.
	Notifier Notifier
	// Delegate is called by any other, when the notifier has work. It starts one that will hold the lock.
	Delegate func()
	// OnOutcome, if set, is told how each wake-up went.
	OnOutcome func(wake.Outcome)
	// OnError, if set, is told of each error that will be retried.
	OnError func(error)
}

// Supervisor looks after this machine's units. Its methods are for one goroutine.
type Supervisor struct {
	Options
	// awaited is the unit with which this supervisor ends, if there is one.
	awaited unit.ID
	// isReplaced reports whether another process has taken over.
	isReplaced  func() bool
	holdsLock   bool
	jobs        *jobs
	overlaps    overlapWatch
	lastError   string
	lastErrorAt time.Time
}

// New makes a Supervisor.
func New(options Options) *Supervisor {
	return &Supervisor{Options: options, jobs: newJobs(), isReplaced: func() bool { return false }}
}

// RunOnce does what is due now, and returns when that is done.
func (s *Supervisor) RunOnce(ctx context.Context) error {
	// The second round wakes parents for the notices that the first one sent.
	for range 2 {
		found, err := s.round(ctx)
		if err != nil {
			return err
		}
		s.startNotifying(ctx, found)
		results := s.jobs.wait()
		if len(results) == 0 {
			break
		}
		for _, result := range results {
			if result.err != nil {
				return result.err
			}
			s.report(result)
		}
	}
	return nil
}

// run does a round at each change and each tick, until isDone says so, ctx ends or
// another process takes over. It outlasts any error but those that no retry can fix.
func (s *Supervisor) run(ctx context.Context, isDone func(survey) bool) error {
	defer s.jobs.wait()
	subscribed, unsubscribe := context.WithCancel(ctx)
	defer unsubscribe()
	changes := s.Hub.Subscribe(subscribed)
	backoff := tick
	for !s.isReplaced() {
		began := time.Now()
		found, err := s.round(ctx)
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err == nil && isDone(found):
			return nil
		case err == nil:
			backoff = tick
			s.startNotifying(subscribed, found)
			s.awaitWork(ctx, changes, found.untilNextDue, time.Since(began))
		case errors.Is(err, hub.ErrNewer), errors.Is(err, hub.ErrReplaced):
			return err
		default:
			s.noteError(err)
			sleep(ctx, backoff)
			backoff = min(2*backoff, maxBackoff)
		}
	}
	return nil
}

// awaitWork returns when another round may have something to do.
func (s *Supervisor) awaitWork(ctx context.Context, changes <-chan struct{}, untilNextDue, lastRound time.Duration) {
	select {
	case <-changes:
		sleep(ctx, min(max(afterChange, restFactor*lastRound), tick))
	case result := <-s.jobs.results:
		s.jobs.finish(result)
		s.report(result)
	case <-time.After(min(untilNextDue, tick)):
	case <-ctx.Done():
	}
}

func (s *Supervisor) report(result jobResult) {
	if result.err != nil {
		s.noteError(result.err)
	}
	if result.outcome.To != "" && s.OnOutcome != nil {
		s.OnOutcome(result.outcome)
	}
}

func (s *Supervisor) noteError(err error) {
	if err.Error() == s.lastError && time.Since(s.lastErrorAt) < repeatErrorAfter {
		return
	}
	s.lastError = err.Error()
	s.lastErrorAt = time.Now()
	s.Log.Error("supervisor will retry", "error", err)
	if s.OnError != nil {
		s.OnError(err)
	}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
