package hub

import (
	"context"
	"fmt"
	"time"

	"github.com/parley/parley/internal/fault"
)

// The reasons for a wait that are passed to the OnWait callback.
const (
	waitingForLock           = "another process to release the hub's write lock"
	waitingForOtherMigration = "another parley process to finish upgrading the hub"
	waitingForOwnMigration   = "the hub's upgrade to finish"
)

// lockWait is one transaction's wait for its turn. The wait has a time limit, which
// starts again whenever a migration is seen to be running.
type lockWait struct {
	hubName  string
	options  options
	deadline time.Time
	// reported is what OnWait was last told.
	reported string
}

func newLockWait(hubName string, settings options) *lockWait {
	return &lockWait{hubName: hubName, options: settings, deadline: time.Now().Add(settings.timeouts.lock)}
}

// blockedByMigration records that the wait goes on because of a migration.
func (w *lockWait) blockedByMigration() {
	w.deadline = time.Now().Add(w.options.timeouts.lock)
	w.report(waitingForOtherMigration)
}

// blockedByWriter records that the wait goes on for any other reason. It fails once the
// time limit has passed.
func (w *lockWait) blockedByWriter() error {
	if w.reported == waitingForOtherMigration { // That may have ended only a moment ago.
		w.deadline = time.Now().Add(w.options.timeouts.lock)
	}
	if !time.Now().Before(w.deadline) {
		return busyError(w.hubName)
	}
	w.report(waitingForLock)
	return nil
}

func (w *lockWait) report(what string) {
	if what != w.reported {
		w.reported = what
		w.options.onWait(what)
	}
}

// interrupted is the error for a wait whose context has ended.
func (w *lockWait) interrupted(ctx context.Context) error {
	if isCancelled(ctx) {
		return cancelledError(ctx, w.hubName)
	}
	return fault.From(fmt.Errorf("%w: %w", busyError(w.hubName), ctx.Err()))
}

// receive waits for a value from ready, within the limits of a lockWait.
func receive[T any](ctx context.Context, w *lockWait, ready <-chan T, isMigrating func() bool) (T, error) {
	var none T
	select {
	case value := <-ready:
		return value, nil
	default:
	}
	ticker := time.NewTicker(w.options.timeouts.notice)
	defer ticker.Stop()
	for {
		select {
		case value := <-ready:
			return value, nil
		case <-ctx.Done():
			return none, w.interrupted(ctx)
		case <-ticker.C:
		}
		if isMigrating() {
			w.blockedByMigration()
		} else if err := w.blockedByWriter(); err != nil {
			return none, err
		}
	}
}

// newSemaphore gives a channel that holds n tokens. Receive to take one, and send to return it.
func newSemaphore(n int) chan struct{} {
	tokens := make(chan struct{}, n)
	for range n {
		tokens <- struct{}{}
	}
	return tokens
}

// sleep waits for d, and reports false if ctx ended first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
