package event

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/hub/hubtest"
)

var worker = Author{Unit: 1, Agent: "w", Terminal: "u1"}

func TestAppendChecksItsInput(t *testing.T) {
	hubtest.Each(t, func(t *testing.T, h *hub.Hub) {
		for _, c := range []struct {
			op, task, data string
			code           fault.Code
			want           string
		}{
			{"nonsense", "", "", fault.Usage, "unknown event type"},
			{"x.", "", "", fault.Usage, "unknown event type"},
			{Committed, "", `{"sha":"a"}`, fault.Refused, "only parley writes"},
			{"x.y", "two\nlines", "", fault.Usage, "not one line"},
			{"x.y", "", `[]`, fault.Usage, "not a JSON object"},
			{"x.y", "", `null`, fault.Usage, "not a JSON object"},
			{"x.y", "", strings.Repeat(" ", MaxData+1), fault.Usage, "over the limit"},
			{"x.y", "", `{"terminal_id":5}`, fault.Usage, "data.terminal_id must be a string"},
			{PhaseChanged, "", `{"phase":null}`, fault.Usage, "data.phase is missing"},
			{PhaseChanged, "", `{"phase":" "}`, fault.Usage, "data.phase must be a string"},
			{BudgetExceeded, "", `{"budget":"b","limit":"1","used":2}`, fault.Usage, "data.limit must be a number"},
		} {
			_, err := Append(t.Context(), h, worker, c.op, c.task, []byte(c.data))
			if !fault.Is(err, c.code) || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s with %.40q: got %v, want %q", c.op, c.data, err, c.want)
			}
		}
		stored, err := Append(t.Context(), h, worker, "x.y", "", []byte(`{"n": 12345678901234567890, "a": "<b>"}`))
		rig.Must(t, err)
		if stored.Seq != 1 || string(stored.Data) != `{"a":"<b>","n":12345678901234567890,"terminal_id":"u1"}` {
			t.Errorf("it stored %d: %s", stored.Seq, stored.Data)
		}
	})
}

func TestProgress(t *testing.T) {
	hubtest.Each(t, func(t *testing.T, h *hub.Hub) {
		for _, step := range []struct {
			op, task string
			data     Data
			want     Progress
		}{
			{PhaseChanged, "A", Data{"phase": "build"}, Progress{Task: "A", Phase: "build"}},
			{AwaitingInput, "", Data{"prompt": "Which?"}, Progress{Task: "A", Phase: "build", Waiting: "Which?"}},
			{InputRescinded, "A", nil, Progress{Task: "A", Phase: "build"}},
			{AwaitingInput, "B", Data{"prompt": "Why?"}, Progress{Task: "B", Waiting: "Why?"}},
			{PhaseChanged, "", Data{"phase": "test"}, Progress{Task: "B", Phase: "test"}},
		} {
			rig.Must(t, h.Write(t.Context(), func(tx *hub.Tx) error {
				rig.Must(t, LogTask(tx, worker, step.op, step.task, step.data))
				all, err := ProgressOf(tx, worker.Unit)
				step.want.Seen = tx.Now
				if all[worker.Unit] != step.want {
					t.Errorf("after %s: got %+v, want %+v", step.op, all[worker.Unit], step.want)
				}
				return err
			}))
		}
	})
}

func collectInto(seqs *[]int64) func([]Event) error {
	return func(events []Event) error {
		for _, e := range events {
			*seqs = append(*seqs, e.Seq)
		}
		return nil
	}
}

func TestListStored(t *testing.T) {
	hubtest.Each(t, func(t *testing.T, h *hub.Hub) {
		const total = pageSize + 10
		var today string
		rig.Must(t, h.Write(t.Context(), func(tx *hub.Tx) error {
			today = tx.Now.UTC().Format(time.DateOnly)
			rig.Must(t, LogTask(tx, worker, "x.a", "T", nil))
			rig.Must(t, LogTask(tx, Author{}, "x.b", "T", nil))
			for range total - 2 {
				rig.Must(t, Log(tx, Author{}, "heartbeat", nil))
			}
			return nil
		}))
		var all []int64
		for i := range int64(total) {
			all = append(all, i+1)
		}
		for name, c := range map[string]struct {
			filter Filter
			want   []int64
		}{
			"everything":        {Filter{}, all},
			"the last two":      {Filter{Limit: 2}, all[total-2:]},
			"after a cursor":    {Filter{After: new(int64(1)), Limit: pageSize + 1}, all[1 : pageSize+2]},
			"a day's first two": {Filter{Day: today, Limit: 2}, all[:2]},
			"another day":       {Filter{Day: "2001-01-01"}, nil},
			"custom types":      {Filter{Type: "x.*"}, all[:2]},
			"every field":       {Filter{Type: "x.a", Task: "T", Terminal: "u1", Day: today}, all[:1]},
		} {
			var got []int64
			rig.Must(t, ListStored(t.Context(), h, c.filter, collectInto(&got)))
			if !slices.Equal(got, c.want) {
				t.Errorf("%s: got %v, want %v", name, got, c.want)
			}
		}
	})
}

func TestFollowGoesOnPastALimitThatCountsFromTheEnd(t *testing.T) {
	hubtest.Each(t, func(t *testing.T, h *hub.Hub) {
		add := func(op string) {
			_, err := Append(t.Context(), h, worker, op, "", nil)
			rig.Must(t, err)
		}
		add("x.wanted")
		add("x.wanted")
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		defer cancel()
		var got []int64
		err := Follow(ctx, h, Filter{Type: "x.wanted", Limit: 1}, func(events []Event) error {
			if len(got) == 0 {
				add("x.other")
				add("x.wanted")
			} else {
				cancel()
			}
			return collectInto(&got)(events)
		})
		if !errors.Is(err, context.Canceled) || !slices.Equal(got, []int64{2, 4}) {
			t.Errorf("got %v and %v", got, err)
		}
	})
}
