package wake

import (
	"testing"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/hub/hubtest"
	"github.com/parley/parley/internal/team/lifecycle"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
)

func TestAFloodIsToldOfOnceWhileItsNoticeStands(t *testing.T) {
	hubtest.Each(t, func(t *testing.T, h *hub.Hub) {
		s := newScene(t, h)
		s.write(func(tx *hub.Tx) error {
			owner, err := lifecycle.RegisterOwner(tx, "me")
			rig.Must(t, err)
			floods := func(u unit.Unit, wantNotices int64) {
				t.Helper()
				rig.Must(t, reportOverBudget(tx, u, maxWakeUps))
				if counts, err := mail.Count(tx, owner.ID, "", 0); err != nil || counts.Total != wantNotices {
					t.Fatalf("the owner has %d notices, and not %d: %v", counts.Total, wantNotices, err)
				}
			}

			floods(s.child, 1)
			floods(s.child, 1)
			floods(s.parent, 2)
			rig.Must(t, mail.Ack(tx, owner.ID, owner.ID, 1))
			floods(s.child, 3)
			_, err = lifecycle.ApplyTo(tx, s.child.ID, unit.Input{Trigger: unit.ProcessEnded})
			floods(s.child, 4)
			floods(s.parent, 4)
			return err
		})
	})
}
