package headless

import (
	"time"

	"github.com/parley/parley/internal/sys/harness"
)

// followEvery is the time between two readings of a call's transcripts.
const followEvery = time.Second

// followTranscripts reports the running total of the transcripts that a call writes in its scratch
// directory. The function that it returns takes a last reading, and stops.
func (c Call) followTranscripts(report func(harness.Usage)) (stop func()) {
	var tally harness.Tally
	offsets := map[string]int64{}
	read := func() {
		for _, path := range c.Harness.Headless.TranscriptsIn(c.Scratch) {
			for hasMore := true; hasMore; {
				chunk := c.Harness.Ledger.ReadFrom(path, offsets[path])
				for _, message := range chunk.Messages {
					tally.Add(message)
				}
				offsets[path] = chunk.Next
				hasMore = chunk.HasMore
			}
		}
		report(tally.Total())
	}
	stopping := make(chan struct{})
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-time.After(followEvery):
				read()
			case <-stopping:
				read()
				return
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}
