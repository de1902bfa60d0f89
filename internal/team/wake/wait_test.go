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

func TestOnlyAnAnswerCountsAsAReport(t *testing.T) {
	hubtest.Each(t, func(t *testing.T, h *hub.Hub) {
		rig.Must(t, h.Write(t.Context(), func(tx *hub.Tx) error {
			owner, err := lifecycle.RegisterOwner(tx, "me")
			rig.Must(t, err)
			child := unit.Unit{Kind: unit.Session, Parent: owner.ID, Hooked: true}
			rig.Must(t, lifecycle.Enrol(tx, &child, "w", unit.SessionOpened))
			send := func(from, to unit.Unit) {
				_, err := mail.Store(tx, mail.Sender{From: from}, []unit.Unit{to}, mail.Draft{Body: "b"})
				rig.Must(t, err)
			}
			after := func(want progress, triggers ...unit.Trigger) {
				t.Helper()
				for _, trigger := range triggers {
					child, err = lifecycle.ApplyTo(tx, child.ID, unit.Input{Trigger: trigger})
					rig.Must(t, err)
				}
				if got, err := Reported.progressOf(tx, child); err != nil || got != want {
					t.Errorf("after %q the progress is %d, and not %d: %v", triggers, got, want, err)
				}
			}

			send(owner, child)
			after(underWay, unit.TurnBegan, unit.DialogOpened)
			after(underWay, unit.LimitHit)
			send(child, owner)
			after(reached, unit.TurnBegan, unit.TurnEnded)
			send(owner, child)
			after(underWay, unit.TurnBegan, unit.TurnEnded)
			after(missed, unit.WorkEnded)
			send(child, owner)
			after(reached, unit.ProcessEnded)
			return nil
		}))
	})
}
