package headless

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/parley/parley/internal/sys/harness"
)

// Limits on a call's output, in bytes.
const (
	maxAnswer = 1 << 20
	maxLine   = 16 << 20
	maxOutput = 256 << 20
)

var errFlood = errors.New("flooded its output: an answer is limited to 1 MiB")

// output reads a harness's stdout as it arrives.
type output struct {
	// readLine adds one line of events to the answer. It is nil for a harness that prints
	// plain text, whose whole output is the answer.
	readLine    func([]byte, *harness.Answer) harness.Progress
	readLog     func(string) harness.Limit
	readRefusal func(string, time.Time, *harness.Answer)
	started     time.Time
	onUsage     func(harness.Usage)
	stop        context.CancelCauseFunc

	// mu guards the rest, which stdout, stderr and the transcripts all add to.
	mu       sync.Mutex
	watchdog watchdog
	patience *time.Timer
	// usage is the most that the output or the transcripts have shown.
	usage      harness.Usage
	answer     harness.Answer
	pending    []byte // not yet passed to readLine
	totalBytes int
}

func newOutput(c Call, stop context.CancelCauseFunc) *output {
	return &output{
		readLine:    c.Harness.Headless.Read,
		readLog:     c.Harness.Headless.ReadLog,
		readRefusal: c.Harness.Headless.ReadRefusal,
		started:     time.Now(),
		onUsage:     c.OnUsage,
		stop:        stop,
		watchdog:    watchdog{limit: c.Stall, stop: stop},
	}
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.totalBytes += len(p)
	for line := range bytes.Lines(p) {
		o.pending = append(o.pending, line...)
		if o.readLine != nil && bytes.HasSuffix(line, []byte("\n")) {
			progress := o.readLine(o.pending, &o.answer)
			o.watchdog.observe(progress)
			o.pending = o.pending[:0]
		}
	}
	o.raiseUsage(o.answer.Usage)
	if o.isOverLimit() {
		o.stop(errFlood)
		return 0, errFlood
	}
	return len(p), nil
}

// addUsage takes a running total from the call's transcripts.
func (o *output) addUsage(total harness.Usage) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.raiseUsage(total)
}

func (o *output) raiseUsage(total harness.Usage) {
	growth := total.Growth(o.usage)
	if growth == (harness.Usage{}) {
		return
	}
	o.usage = o.usage.Plus(growth)
	if o.onUsage != nil {
		o.onUsage(o.usage)
	}
}

// logWriter reads a harness's stderr for limits and refusals. A harness writes each line of its log at once.
type logWriter struct{ *output }

func (w logWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for line := range strings.Lines(string(p)) {
		if w.readRefusal != nil {
			w.readRefusal(line, w.started, &w.answer)
		}
		if w.readLog == nil {
			continue
		}
		if limit := w.readLog(line); limit.Hit {
			limit.ResetsAt = cmp.Or(limit.ResetsAt, w.answer.Limit.ResetsAt)
			w.answer.Limit = limit
			w.awaitRetry()
		}
	}
	return len(p), nil
}

// awaitRetry ends the call unless a request succeeds soon. The harness might otherwise sleep for hours.
func (o *output) awaitRetry() {
	if o.patience != nil {
		o.patience.Stop()
	}
	o.patience = time.AfterFunc(limitPatience, func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		if o.answer.Limit.Hit {
			o.stop(errSleptOnLimit)
		}
	})
}

func (o *output) isOverLimit() bool {
	if o.readLine == nil {
		return o.totalBytes > maxAnswer
	}
	return o.totalBytes > maxOutput || len(o.pending) > maxLine || len(o.answer.Text) > maxAnswer
}

// finish reads what is left once the harness has ended, and returns the answer.
func (o *output) finish() harness.Answer {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.readLine == nil {
		o.answer = harness.Answer{Text: string(o.pending), Done: true}
	} else {
		o.readLine(o.pending, &o.answer)
	}
	o.raiseUsage(o.answer.Usage)
	o.answer.Usage = o.usage
	o.answer.Text = strings.ToValidUTF8(strings.TrimSpace(o.answer.Text), "\ufffd")
	return o.answer
}
