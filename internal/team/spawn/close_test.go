package spawn

import (
	"log/slog"
	"os/exec"
	"testing"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/hub/hubtest"
	"github.com/parley/parley/internal/sys/mux"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/lifecycle"
	"github.com/parley/parley/internal/team/unit"
)

func TestCloseRefusesAChildThatItCannotEndFromHere(t *testing.T) {
	daemon := exec.CommandContext(t.Context(), "sleep", "600")
	rig.Must(t, daemon.Start())
	shared := proc.Of(daemon.Process.Pid)
	for reason, child := range map[string]unit.Unit{
		"it is running as process": {Process: shared},
		"in another container":     {Pane: mux.Planned(mux.Pane{}, "token")},
	} {
		hubtest.Each(t, func(t *testing.T, h *hub.Hub) {
			child := child
			child.Kind = unit.Session
			child.Parent = 1
			rig.Must(t, h.Write(t.Context(), func(tx *hub.Tx) error { return lifecycle.Enrol(tx, &child, "w", unit.Registered) }))
			s := Service{Hub: h, Log: slog.New(slog.DiscardHandler)}
			_, err := s.Close(t.Context(), child, Closer{}, CloseOptions{})
			if err == nil {
				t.Fatal("it was closed")
			}
			rig.Contains(t, err.Error(), reason)
		})
	}
	if shared.Liveness() != proc.Running {
		t.Fatal("a process that parley did not start was ended")
	}
}
