package mail_test

import (
	"slices"
	"testing"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/hub/hubtest"
	"github.com/parley/parley/internal/team/lifecycle"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
)

// team is a parent, its child and a stranger, within one transaction.
type team struct {
	t        *testing.T
	tx       *hub.Tx
	parent   unit.Unit
	child    unit.Unit
	stranger unit.Unit
}

func withTeam(t *testing.T, test func(t *testing.T, m team)) {
	hubtest.Each(t, func(t *testing.T, h *hub.Hub) {
		rig.Must(t, h.Write(t.Context(), func(tx *hub.Tx) error {
			enrol := func(handle string, u unit.Unit) unit.Unit {
				u.Kind = unit.Script
				rig.Must(t, lifecycle.Enrol(tx, &u, handle, unit.Registered))
				return u
			}
			m := team{t: t, tx: tx, parent: enrol("parent", unit.Unit{}), stranger: enrol("stranger", unit.Unit{})}
			m.child = enrol("child", unit.Unit{Parent: m.parent.ID, Thread: "brief"})
			test(t, m)
			return nil
		}))
	})
}

func (m team) send(from unit.Unit, d mail.Draft, to ...unit.Unit) mail.ID {
	sent, err := mail.Store(m.tx, mail.Sender{From: from}, to, d)
	rig.Must(m.t, err)
	return sent.ID
}

func TestWhoOwesAReport(t *testing.T) {
	withTeam(t, func(t *testing.T, m team) {
		for _, step := range []struct {
			name     string
			from, to unit.Unit
			draft    mail.Draft
			owes     bool
		}{
			{"mail from a stranger", m.stranger, m.child, mail.Draft{}, false},
			{"mail from the parent", m.parent, m.child, mail.Draft{}, true},
			{"mail to a stranger", m.child, m.stranger, mail.Draft{}, true},
			{"a notice in the child's name", m.child, m.parent, mail.Draft{Request: mail.Request{Notice: mail.Blocked}}, true},
			{"mail to the parent", m.child, m.parent, mail.Draft{}, false},
			{"more mail from the parent", m.parent, m.child, mail.Draft{}, true},
			{"mail on the brief's thread", m.child, m.stranger, mail.Draft{Thread: "brief"}, false},
		} {
			m.send(step.from, step.draft, step.to)
			child, err := unit.Load(m.tx, m.child.ID)
			rig.Must(t, err)
			if child.OwesReport != step.owes {
				t.Errorf("after %s, OwesReport is %v", step.name, child.OwesReport)
			}
		}
	})
}

func TestWithdrawAcksOnlyWhatIsUnread(t *testing.T) {
	withTeam(t, func(t *testing.T, m team) {
		id := m.send(m.child, mail.Draft{Body: "b"}, m.parent, m.stranger)
		rig.Must(t, mail.Ack(m.tx, m.parent.ID, m.parent.ID, id))
		for _, withdrawn := range []mail.ID{id, id, 99} {
			rig.Must(t, mail.Withdraw(m.tx, withdrawn))
		}
		message, err := mail.Get(m.tx, id)
		rig.Must(t, err)
		ackedBy := map[string]string{}
		for _, receipt := range message.Receipts {
			ackedBy[receipt.To] = receipt.AckedBy
			counts, err := mail.Count(m.tx, receipt.Mailbox, "", 0)
			rig.Must(t, err)
			if counts != (mail.Counts{Total: 1}) {
				t.Errorf("%s has %+v", receipt.To, counts)
			}
		}
		if ackedBy["parent"] != "parent" || ackedBy["stranger"] != "child" {
			t.Errorf("the acks are %v", ackedBy)
		}
	})
}

func TestNextUnreadAndAck(t *testing.T) {
	withTeam(t, func(t *testing.T, m team) {
		m.send(m.stranger, mail.Draft{Thread: "brief"}, m.parent)
		m.send(m.child, mail.Draft{Thread: "other"}, m.parent)
		wanted := m.send(m.child, mail.Draft{Thread: "brief"}, m.parent)
		next, err := mail.NextUnread(m.tx, m.parent.ID, "brief", m.child.ID)
		if err != nil || next.ID != wanted {
			t.Fatalf("the next is %s: %v", next.ID, err)
		}
		if err := mail.Ack(m.tx, m.stranger.ID, m.stranger.ID, wanted); !fault.Is(err, fault.NotFound) {
			t.Errorf("an ack in another mailbox gave %v", err)
		}
		rig.Must(t, mail.Ack(m.tx, m.parent.ID, m.parent.ID, wanted))
		if err := mail.Ack(m.tx, m.parent.ID, m.parent.ID, wanted); !fault.Is(err, fault.Conflict) {
			t.Errorf("a second ack gave %v", err)
		}
		next, err = mail.NextUnread(m.tx, m.parent.ID, "brief", m.child.ID)
		if err != nil || next.ID != 0 {
			t.Errorf("after the ack, the next is %s: %v", next.ID, err)
		}
	})
}

func TestIndexingGoesOnAfterTheLastIndexedMessageIsPruned(t *testing.T) {
	withTeam(t, func(t *testing.T, m team) {
		draft := mail.Draft{Body: "Marigold."}
		kept := m.send(m.child, draft, m.parent)
		pruned := m.send(m.child, draft, m.parent)
		rig.Must(t, mail.Index(m.tx))
		newest := m.send(m.child, draft, m.parent)
		rig.Must(t, mail.Ack(m.tx, m.parent.ID, m.parent.ID, pruned))
		_, err := mail.Prune(m.tx, hub.Span{End: 100}, m.tx.Now.Add(time.Minute), nil)
		rig.Must(t, err)
		rig.Must(t, mail.Index(m.tx))

		query, err := mail.ParseQuery("marigold")
		rig.Must(t, err)
		var found []mail.ID
		rig.Must(t, mail.Search(m.tx, m.parent.ID, query, mail.Page{Limit: 10}, func(message mail.Message) error {
			found = append(found, message.ID)
			return nil
		}))
		if !slices.Equal(found, []mail.ID{kept, newest}) {
			t.Errorf("the search found %v", found)
		}
	})
}
