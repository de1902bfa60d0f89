package wake

import (
	"testing"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
)

func TestAnOverlapHoldsBackNoTurnAndHidesNoMail(t *testing.T) {
	eachScene(t, func(s *scene) {
		tellOverlap := func(tx *hub.Tx) error {
			draft := mail.Draft{Body: "a.go", Quiet: true, Request: mail.Request{Notice: mail.Overlap}}
			_, err := mail.Store(tx, mail.Sender{From: s.parent}, []unit.Unit{s.child}, draft)
			return err
		}
		holdsTurn := func() (isHeld bool) {
			s.write(func(tx *hub.Tx) error {
				backlog, err := LoadBacklog(tx, s.child, "")
				if err != nil {
					return err
				}
				isHeld, err = backlog.HoldTurn(tx)
				return err
			})
			return isHeld
		}
		s.write(tellOverlap)
		if holdsTurn() {
			s.Error("the turn was held back for an overlap")
		}
		for range maxShown {
			s.write(tellOverlap)
		}
		s.store()
		if !holdsTurn() {
			s.Error("the mail behind the overlaps was missed")
		}
	})
}
