package decision_test

import (
	"testing"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/hub/hubtest"
	"github.com/parley/parley/internal/team/archive"
	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/team/decision"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
)

// issuerFor is a person at a terminal.
func issuerFor(t interface{ Fatal(...any) }, tx *hub.Tx) decision.Issuer {
	person := caller.Principal{Kind: caller.Person}
	address, err := person.Address(tx)
	if err != nil {
		t.Fatal(err)
	}
	return decision.Issuer{Sender: mail.Sender{From: address}, Author: person.Author(), Place: "a terminal"}
}

func TestPruningKeepsARequestUntilItsDecisionHasEnded(t *testing.T) {
	hubtest.Each(t, func(t *testing.T, h *hub.Hub) {
		units := family(t, h)
		asker := units[0]
		reader := units[4]
		rig.Must(t, h.Write(t.Context(), func(tx *hub.Tx) error {
			ask := func() mail.ID {
				draft := mail.Draft{Request: mail.Request{Action: "push", Target: "main"}}
				sent, err := decision.Ask(tx, mail.Sender{From: asker}, []unit.Unit{reader}, draft)
				rig.Must(t, err)
				rig.Must(t, mail.Ack(tx, reader.ID, reader.ID, sent.ID))
				return sent.ID
			}
			unanswered := ask()
			approved := ask()
			denied := ask()
			grant := decision.Grant{TTL: time.Hour}
			_, err := decision.Approve(tx, issuerFor(t, tx), approved, grant)
			rig.Must(t, err)
			_, err = decision.Deny(tx, issuerFor(t, tx), denied, grant)
			rig.Must(t, err)
			if _, err := decision.Approve(tx, issuerFor(t, tx), denied, grant); !fault.Is(err, fault.Conflict) {
				t.Errorf("a second answer gave %v", err)
			}

			_, err = decision.PrunableMessages.Delete(tx, hub.Span{End: 100}, tx.Now.Add(time.Minute))
			rig.Must(t, err)
			kept, err := mail.Openings(tx, []mail.ID{unanswered, approved, denied})
			rig.Must(t, err)
			if len(kept) != 2 || kept[0].ID != unanswered || kept[1].ID != approved {
				t.Errorf("pruning kept %v", kept)
			}
			waiting, err := decision.Unanswered(tx, asker.ID, 10)
			rig.Must(t, err)
			if len(waiting) != 1 || waiting[0].ID != unanswered {
				t.Errorf("these wait for an answer: %v", waiting)
			}
			health, err := archive.Check(tx)
			if len(health.Problems) > 0 {
				t.Errorf("the hub has problems: %v", health.Problems)
			}
			return err
		}))
	})
}

func TestTheMigrationRecordsTheRequestsOfFormatOne(t *testing.T) {
	hubtest.Each(t, func(t *testing.T, h *hub.Hub) {
		rig.Must(t, h.Write(t.Context(), func(tx *hub.Tx) error {
			rig.Must(t, tx.Restore(1, func([]hub.Table) error {
				return tx.Exec(`INSERT INTO message VALUES
					(1, 7, 0, 7, 1, 'm1', '', '', '', '', 'plain', ''),
					(2, 7, 0, 7, 1, 'm2', '', '', '{"action":"push","target":"main"}', 'push', 'asks', '');
					INSERT INTO delivery VALUES (1, 8, 0, 0, 0), (2, 8, 0, 0, 0)`)
			}))
			waiting, err := decision.Unanswered(tx, 7, 10)
			if len(waiting) != 1 || waiting[0].ID != 2 {
				t.Errorf("these wait for an answer: %v", waiting)
			}
			return err
		}))
	})
}
