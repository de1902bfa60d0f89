package task

import (
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/internal/sys/hub"
)

func TestClock(t *testing.T) {
	const start = hub.Time(1_000_000)
	running := Clock{Spent: time.Hour, Started: int64(start)}
	for _, test := range []struct {
		name  string
		clock Clock
		after time.Duration
		want  time.Duration
	}{
		{"stopped", Clock{Spent: time.Hour}, time.Minute, time.Hour},
		{"running", running, time.Minute, time.Hour + time.Minute},
		{"suspended", running, 8 * time.Hour, time.Hour + maxUnseen},
		{"set back", running, -time.Minute, time.Hour},
	} {
		now := start.Add(test.after)
		clock := test.clock
		clock.Run(now)
		clock.Stop(now)
		if got := clock.Elapsed(now.Add(time.Hour)); got != test.want {
			t.Errorf("%s: got %s, want %s", test.name, got, test.want)
		}
	}
}

func TestCycles(t *testing.T) {
	after := func(state State, ids ...string) *Task { return &Task{State: state, Spec: Spec{After: ids}} }
	for _, test := range []struct {
		name  string
		tasks map[string]*Task
		want  string
	}{
		{"itself", map[string]*Task{"a": after(Waiting, "a")}, "a a"},
		{"a diamond", map[string]*Task{"a": after(Waiting, "b", "c"), "b": after(Waiting, "c"), "c": after(Ready)}, ""},
		{"further on", map[string]*Task{"a": after(Waiting, "b"), "b": after(Waiting, "c"), "c": after(Working, "b")}, "b c b"},
		{"through a landed task", map[string]*Task{"a": after(Waiting, "b"), "b": after(Landed, "a")}, ""},
		{"through a dropped task", map[string]*Task{"a": after(Waiting, "b"), "b": after(Dropped, "a")}, "a b a"},
	} {
		search := cycleSearch{tasks: test.tasks, visits: map[string]visit{}}
		if got := strings.Join(search.from("a"), " "); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}
