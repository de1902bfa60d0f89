package digest_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/hub/hubtest"
	"github.com/parley/parley/internal/team/lifecycle"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/usage"
	"github.com/parley/parley/internal/work/digest"
	"github.com/parley/parley/internal/work/task"
)

func TestUsageIsThatOfThePeriodAndOfTheTask(t *testing.T) {
	here := git.Identify(rig.EmptyRepository(t))
	elsewhere := git.Identify(rig.EmptyRepository(t))
	hubtest.Each(t, func(t *testing.T, h *hub.Hub) {
		rig.Must(t, h.Write(t.Context(), func(tx *hub.Tx) error {
			session := unit.Unit{Kind: unit.Session, Harness: "claude", Repository: here}
			oneShot := unit.Unit{Kind: unit.OneShot, Harness: "claude", Repository: elsewhere}
			rig.Must(t, lifecycle.Enrol(tx, &session, "s", unit.SessionOpened))
			rig.Must(t, lifecycle.Enrol(tx, &oneShot, "o", unit.RunBegan))
			answer := func(id string, ago time.Duration, output int64) {
				used := harness.Usage{OutputTokens: output, CachedTokens: 7}
				rig.Must(t, usage.Count(tx, session, harness.Message{ID: id, At: tx.Now.Add(-ago).UTC(), Usage: used}))
			}

			answer("before the period", 25*time.Hour, 1000)
			answer("before the task", time.Hour, 100)
			claimed, err := task.Add(tx, here, "a", task.Spec{Title: "A"})
			rig.Must(t, err)
			rig.Must(t, claimed.Claim(tx, task.Claim{Holder: session}))
			answer("for the task", 0, 10)
			answer("for the task", 0, 20)
			rig.Must(t, claimed.Submit(tx, task.Submission{Branch: "a"}))
			answer("after the task", 0, 1)
			rig.Must(t, usage.Record(tx, oneShot, harness.Usage{InputTokens: 9}))
			rig.Must(t, usage.Record(tx, oneShot, harness.Usage{InputTokens: 5, CostUSD: 0.5}))

			start := tx.Now.Add(-24 * time.Hour)
			used, err := digest.UsageSince(tx, start, git.Scope{})
			rig.Must(t, err)
			want := digest.Sum{Usage: harness.Usage{InputTokens: 5, OutputTokens: 121, CachedTokens: 21, CostUSD: 0.5}, UnpricedTokens: 121}
			if used.Total != want || len(used.Harnesses) != 1 || used.Harnesses[0].Sum != want {
				t.Errorf("the usage is %+v, and not %+v", used, want)
			}
			if len(used.Tasks) != 1 || used.Tasks[0].Task != "a" || used.Tasks[0].OutputTokens != 20 {
				t.Errorf("the tasks used %+v", used.Tasks)
			}
			used, err = digest.UsageSince(tx, start, git.Within(elsewhere))
			if used.Total.Tokens() != 5 || len(used.Tasks) > 0 {
				t.Errorf("the other repository used %+v", used)
			}
			return err
		}))
	})
}

func TestATaskAndTheDigestAgreeOnItsTokens(t *testing.T) {
	here := git.Identify(rig.EmptyRepository(t))
	hubtest.Each(t, func(t *testing.T, h *hub.Hub) {
		rig.Must(t, h.Write(t.Context(), func(tx *hub.Tx) error {
			session := unit.Unit{Kind: unit.Session, Harness: "claude", Repository: here}
			rig.Must(t, lifecycle.Enrol(tx, &session, "s", unit.SessionOpened))
			use := func(output int64) {
				rig.Must(t, usage.Count(tx, session, harness.Message{ID: fmt.Sprint(output), Usage: harness.Usage{OutputTokens: output}}))
			}
			find := func(id string) *task.Task {
				found, err := task.Find(tx, here, id)
				rig.Must(t, err)
				return &found
			}
			want := map[string]int64{"a": 10_101, "b": 10, "conducted": 300_000}
			for id := range want {
				_, err := task.Add(tx, here, id, task.Spec{Title: "T"})
				rig.Must(t, err)
			}

			rig.Must(t, find("a").Claim(tx, task.Claim{Holder: session}))
			use(1)
			rig.Must(t, find("b").Claim(tx, task.Claim{Holder: session}))
			use(10)
			rig.Must(t, find("b").Submit(tx, task.Submission{Branch: "b"}))
			use(100)
			rig.Must(t, find("a").Submit(tx, task.Submission{Branch: "a"}))
			use(1000)
			rig.Must(t, find("a").Return(tx, "it failed", ""))
			use(10_000)
			rig.Must(t, find("conducted").Claim(tx, task.Claim{Holder: session, Conducted: true}))
			use(100_000)
			rig.Must(t, find("b").Return(tx, "it failed", ""))
			use(200_000)

			used, err := digest.UsageSince(tx, 0, git.Scope{})
			inDigest := map[string]int64{}
			for _, sum := range used.Tasks {
				inDigest[sum.Task] = sum.Tokens()
			}
			for id, tokens := range want {
				if shown := find(id).Row().Usage.Tokens(); shown != tokens || inDigest[id] != tokens {
					t.Errorf("%s shows %d tokens and the digest %d, and not %d", id, shown, inDigest[id], tokens)
				}
			}
			return err
		}))
	})
}

func TestDollarsAreThoseOfThePeriodToTheMillisecond(t *testing.T) {
	hubtest.Each(t, func(t *testing.T, h *hub.Hub) {
		rig.Must(t, h.Write(t.Context(), func(tx *hub.Tx) error {
			session := unit.Unit{ID: 1, Kind: unit.Session, Harness: "opencode"}
			start := usage.MinuteOf(tx.Now.Add(-time.Hour))
			answer := func(id string, at hub.Time, dollars float64) {
				used := harness.Usage{OutputTokens: 1, CostUSD: dollars}
				rig.Must(t, usage.Count(tx, session, harness.Message{ID: id, At: at.UTC(), Usage: used}))
			}
			answer("just before", start-1, 100)
			answer("at the start", start, 0.1)
			answer("reported twice", start.Add(time.Minute), 0.05)
			answer("reported twice", start.Add(time.Minute), 0.2)
			answer("by a fast clock", tx.Now.Add(time.Hour), 0.000004)

			used, err := digest.UsageSince(tx, start, git.Scope{})
			if want := (digest.Sum{Usage: harness.Usage{OutputTokens: 3, CostUSD: 0.300004}}); used.Total != want {
				t.Errorf("the usage is %+v, and not %+v", used.Total, want)
			}
			return err
		}))
	})
}
