package headless

import (
	"context"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/harness"
)

// minFailures is how many failed requests in a row show that a call is getting nowhere.
// Between fewer, the model may have been thinking.
const minFailures = 3

// watchdog ends a call early, but only on evidence that it is stuck. With no limit it
// does nothing.
type watchdog struct {
	limit time.Duration
	stop  context.CancelCauseFunc

	silence      *time.Timer
	failures     int
	firstFailure time.Time
}

func (w *watchdog) observe(progress harness.Progress) {
	if w.limit == 0 || progress == harness.NoProgress {
		return
	}
	w.disarm()
	if progress == harness.Failing {
		w.countFailure()
		return
	}
	w.failures = 0
	if progress == harness.Streaming {
		w.silence = time.AfterFunc(w.limit, func() {
			w.stop(fault.New(fault.TimedOut, "broke off, and showed no progress for %v", w.limit))
		})
	}
}

func (w *watchdog) countFailure() {
	if w.failures == 0 {
		w.firstFailure = time.Now()
	}
	w.failures++
	if w.failures >= minFailures && time.Since(w.firstFailure) >= w.limit {
		w.stop(fault.New(fault.TimedOut, "kept failing, and showed no progress for %v", w.limit))
	}
}

func (w *watchdog) disarm() {
	if w.silence != nil {
		w.silence.Stop()
	}
}
