package spawn

import (
	"log/slog"
	"os/exec"
	"testing"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/hub/hubtest"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/lifecycle"
	"github.com/parley/parley/internal/team/unit"
)

func TestAStaleViewOfASpawnThatHasSinceFinishedUndoesNothing(t *testing.T) {
	hubtest.Each(t, func(t *testing.T, h *hub.Hub) {
		spawner := exec.Command("sleep", "600")
		rig.Must(t, spawner.Start())
		stale := unit.Unit{Kind: unit.Session, Parent: 1, Pending: unit.Spawning, Operator: proc.Of(spawner.Process.Pid)}
		var finished unit.Unit
		rig.Must(t, h.Write(t.Context(), func(tx *hub.Tx) (err error) {
			rig.Must(t, lifecycle.Enrol(tx, &stale, "w", unit.Launched))
			finished, err = unit.Update(tx, stale.ID, (*unit.Unit).Finish)
			return err
		}))
		rig.Must(t, spawner.Process.Kill())
		_ = spawner.Wait() // It was killed.

		s := Service{Hub: h, Log: slog.New(slog.DiscardHandler), Sandboxed: func() bool { return false }}
		if !NeedsReconciling(stale) {
			t.Fatal("the stale view does not look interrupted")
		}
		rig.Must(t, s.Reconcile(t.Context(), stale))
		rig.Must(t, h.Read(t.Context(), func(tx *hub.Tx) error {
			now, err := unit.Load(tx, stale.ID)
			if now != finished {
				t.Errorf("it became %+v", now)
			}
			return err
		}))
	})
}
