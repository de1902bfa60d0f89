package headless

import (
	"bytes"
	"context"
	"errors"
	"strings"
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
	readLine func([]byte, *harness.Answer) harness.Progress
	stop     context.CancelCauseFunc
	watchdog watchdog

	answer     harness.Answer
	pending    []byte // not yet passed to readLine
	totalBytes int
}

func newOutput(h harness.Harness, stall time.Duration, stop context.CancelCauseFunc) *output {
	return &output{readLine: h.Headless.Read, stop: stop, watchdog: watchdog{limit: stall, stop: stop}}
}

func (o *output) Write(p []byte) (int, error) {
	o.totalBytes += len(p)
	for line := range bytes.Lines(p) {
		o.pending = append(o.pending, line...)
		if o.readLine != nil && bytes.HasSuffix(line, []byte("\n")) {
			progress := o.readLine(o.pending, &o.answer)
			o.watchdog.observe(progress)
			o.pending = o.pending[:0]
		}
	}
	if o.isOverLimit() {
		o.stop(errFlood)
		return 0, errFlood
	}
	return len(p), nil
}

func (o *output) isOverLimit() bool {
	if o.readLine == nil {
		return o.totalBytes > maxAnswer
	}
	return o.totalBytes > maxOutput || len(o.pending) > maxLine || len(o.answer.Text) > maxAnswer
}

// finish reads what is left once the harness has ended, and returns the answer.
func (o *output) finish() harness.Answer {
	if o.readLine == nil {
		o.answer = harness.Answer{Text: string(o.pending), Done: true}
	} else {
		o.readLine(o.pending, &o.answer)
	}
	o.answer.Text = strings.ToValidUTF8(strings.TrimSpace(o.answer.Text), "\ufffd")
	return o.answer
}
