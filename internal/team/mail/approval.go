package mail

import (
	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
)

// Unanswered gives the newest requests for approval that no decision answers,
// from one unit if asker is not zero.
func Unanswered(tx *hub.Tx, asker unit.ID, limit int) ([]Message, error) {
	return selection{
		ids: `SELECT id FROM message WHERE action <> '' AND (sender = $1 OR $1 = 0)
			AND NOT EXISTS (SELECT 1 FROM decision WHERE decision.request = message.id AND decision.request <> 0) ORDER BY id DESC` + hub.Limit(limit),
		args: hub.Args{asker}, brief: true,
	}.all(tx)
}

// Settle loads a request for approval that is being answered, with who asked, and
// acks it for the owner.
func (c Client) Settle(tx *hub.Tx, id ID) (m Message, asker unit.Unit, err error) {
	s := one(id, 0)
	s.brief = true
	switch m, err = s.first(tx); {
	case err != nil:
		return m, asker, err
	case m.ID == 0:
		return m, asker, fault.New(fault.NotFound, "there is no message %s", id).WithHint("list the requests with: parley decision list --pending")
	case m.Action == "":
		return m, asker, fault.New(fault.Usage, "%s asks for no approval", id).WithHint("answer it with: parley mail reply %s", id)
	}
	for _, r := range m.Receipts {
		box, err := unit.Get(tx, r.unit)
		if err == nil && box.Kind == unit.Owner && r.AckedAt == 0 {
			err = c.ack(tx, box, id)
		}
		if err != nil {
			return m, asker, err
		}
	}
	asker, err = unit.Get(tx, m.replyTo)
	return m, asker, err
}
