package digest_test

import (
	"os/exec"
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

func newRepository(t *testing.T) git.Identity {
	dir := t.TempDir()
	rig.Must(t, exec.Command("git", "init", "-q", dir).Run())
	return git.Identify(dir)
}

func TestUsageIsThatOfThePeriodAndOfTheTask(t *testing.T) {
	here := newRepository(t)
	elsewhere := newRepository(t)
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
