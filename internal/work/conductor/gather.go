package conductor

import (
	"time"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/work/task"
)

// Workers that began together often end together, and one that just misses a batch waits for a whole
// run of the checks. So a batch waits gatherGap for another submission, and maxGather in all.
const (
	gatherGap = 150 * time.Millisecond
	maxGather = time.Second
)

// gatherTime is how much longer the next batch waits for more tasks. It is zero if no more can come.
func gatherTime(now hub.Time, active, batch []task.Task) time.Duration {
	oldest := now
	var newest hub.Time
	for _, t := range batch {
		oldest = min(oldest, t.Since)
		newest = max(newest, t.Since)
	}
	var wait time.Duration
	for _, t := range active {
		if isBeingCommitted := t.State == task.Submitted && t.Commit == ""; isBeingCommitted {
			wait = maxGather
		} else if t.State == task.Working {
			wait = max(wait, gatherGap-now.Sub(newest))
		}
	}
	return max(0, min(wait, maxGather-now.Sub(oldest)))
}
