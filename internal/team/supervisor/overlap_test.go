package supervisor

import (
	"testing"

	"github.com/parley/parley/internal/team/unit"
)

func TestOnlyARunningTurnKeepsWorktreesWatched(t *testing.T) {
	for _, trigger := range []unit.Trigger{unit.Registered, unit.TurnBegan, unit.DialogOpened, unit.LimitHit, unit.TurnEnded} {
		for _, isHooked := range []bool{true, false} {
			u, _ := unit.Step(unit.Unit{Hooked: isHooked, OwesReport: true}, unit.Input{Trigger: trigger})
			if want := isHooked && trigger == unit.TurnBegan; isInTurn(u) != want {
				t.Errorf("after %q, with hooks %v, it is not %v that it is in a turn", trigger, isHooked, want)
			}
		}
	}
}
