package conductor

import (
	"testing"
	"time"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/work/task"
)

func TestABatchWaitsBrieflyForMoreTasks(t *testing.T) {
	const now = hub.Time(10_000)
	working := task.Task{State: task.Working}
	beingCommitted := task.Task{State: task.Submitted}
	for name, test := range map[string]struct {
		age    time.Duration
		others []task.Task
		want   time.Duration
	}{
		"nobody else is at work":        {0, []task.Task{{State: task.Stuck}}, 0},
		"another may be about to end":   {50 * time.Millisecond, []task.Task{working}, 100 * time.Millisecond},
		"no other has followed":         {gatherGap, []task.Task{working}, 0},
		"another is being committed":    {400 * time.Millisecond, []task.Task{beingCommitted, working}, 600 * time.Millisecond},
		"another's commit hook is slow": {2 * time.Second, []task.Task{beingCommitted}, 0},
	} {
		batch := []task.Task{{State: task.Submitted, Since: now.Add(-test.age)}}
		if got := gatherTime(now, test.others, batch); got != test.want {
			t.Errorf("%s: it waits %s, want %s", name, got, test.want)
		}
	}
}
