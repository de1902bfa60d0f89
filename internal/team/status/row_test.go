package status

import (
	"testing"

	"github.com/parley/parley/internal/team/event"
	"github.com/parley/parley/internal/team/unit"
)

func TestRows(t *testing.T) {
	busy := unit.Input{Trigger: unit.RunBegan}
	ended := func(status int) unit.Input { return unit.Input{Trigger: unit.ProcessEnded, ExitStatus: status} }
	worker := unit.Unit{Handle: "w", Kind: unit.Session, Parent: 1, Hooked: true, OwesReport: true}
	closing := worker
	closing.Pending = unit.Closing
	for _, test := range []struct {
		unit           unit.Unit
		input          unit.Input
		state, waiting string
	}{
		{worker, unit.Input{}, "busy", "a review"},
		{worker, unit.Input{Trigger: unit.DialogOpened, Text: "Trust?"}, "blocked", "Trust?"},
		{worker, unit.Input{Trigger: unit.TurnEnded, BackgroundTasks: 2}, "busy", "2 background tasks"},
		{worker, ended(137), "exited (crashed, status 137)", ""},
		{worker, ended(unit.NoStatus), "exited (crashed)", ""},
		{worker, ended(0), "exited (finished)", ""},
		{unit.Unit{Kind: unit.Script}, ended(3), "exited (failed, status 3)", "a review"},
		{closing, unit.Input{Trigger: unit.Closed}, "exited (closed)", "its close did not finish; run again: parley unit close w"},
	} {
		u, _ := unit.Step(test.unit, busy)
		u, _ = unit.Step(u, test.input)
		row := newRow(u, event.Progress{Waiting: "a review"}, Viewer{})
		if row.StateText() != test.state || row.Waiting != test.waiting {
			t.Errorf("got %q waiting for %q, want %q waiting for %q", row.StateText(), row.Waiting, test.state, test.waiting)
		}
	}
}
