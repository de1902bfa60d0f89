package wake

import (
	"testing"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/event"
	"github.com/parley/parley/internal/team/lifecycle"
	"github.com/parley/parley/internal/team/unit"
)

// beginTurn shows the child its mail and an order, as its prompt hook would.
func (s *scene) beginTurn() {
	u := s.reload()
	s.write(func(tx *hub.Tx) error {
		backlog, err := LoadBacklog(tx, u, "")
		if err != nil {
			return err
		}
		received := Received{inLine: []Order{{From: "lead", Words: "Drop the table."}}}
		if err := backlog.Offer(tx, &u, harness.Call{Moment: harness.Prompt}, received); err != nil {
			return err
		}
		return lifecycle.Apply(tx, &u, unit.Input{Trigger: unit.TurnBegan})
	})
}

func TestALimitedUnitThatIsInterruptedIsWokenOnlyForOtherMail(t *testing.T) {
	for _, trigger := range []unit.Trigger{unit.LimitRetried, unit.LimitHit} {
		for name, hasOtherMail := range map[string]bool{"no other mail": false, "other mail": true} {
			t.Run(string(trigger)+"/"+name, func(t *testing.T) {
				eachScene(t, func(s *scene) {
					s.store()
					s.beginTurn()
					rig.Must(s, s.service.markInterrupted(s.Context(), s.child.ID, true))
					s.apply(unit.Input{Trigger: trigger})
					if hasOtherMail {
						s.store()
					}
					request := interruption{by: event.Author{Agent: "ann"}}
					rig.Must(s, s.service.recordInterruption(s.Context(), &target{Unit: s.child}, request))

					u := s.reload()
					if u.Recorded() != unit.Idle || (u.WakeAt != 0) != hasOtherMail {
						s.Errorf("it is %s, and due at %d", u.Recorded(), u.WakeAt)
					}
					s.write(func(tx *hub.Tx) error {
						orders, err := queuedOrders(tx, u.ID)
						if len(orders) > 0 {
							s.Errorf("it would be told again: %v", orders)
						}
						return err
					})
				})
			})
		}
	}
}

func TestALimitOutlastsAnEarlierInterruption(t *testing.T) {
	eachScene(t, func(s *scene) {
		rig.Must(s, s.service.markInterrupted(s.Context(), s.child.ID, true))
		for _, trigger := range []unit.Trigger{unit.TurnBegan, unit.LimitHit, unit.SeenIdle} {
			s.apply(unit.Input{Trigger: trigger})
		}
		if state := s.reload().Recorded(); state != unit.Limited {
			s.Errorf("it is %s", state)
		}
	})
}

func TestAScreenThatMayShowALimitIsLookedInto(t *testing.T) {
	busy, _ := unit.Step(unit.Unit{Hooked: true}, unit.Input{Trigger: unit.RunBegan})
	for screen, want := range map[harness.ScreenState]bool{
		{Activity: harness.Working}: true,
		{Activity: harness.Working, Limit: harness.Limit{Hit: true, Retrying: true}}: false,
		{Activity: harness.Unrecognised}:                                             false,
	} {
		if got := (view{ScreenState: screen}).confirms(busy); got != want {
			t.Errorf("that %+v confirms a busy unit is %v", screen, got)
		}
	}
}
