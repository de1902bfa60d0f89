package app

import (
	"context"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
)

// ShowAndAck acks a message only once show has succeeded, so that nothing is acked unseen.
func (m Mail) ShowAndAck(ctx context.Context, message mail.Message, show mail.Show) error {
	if err := show(message); err != nil {
		return err
	}
	_, err := m.Ack(ctx, []mail.ID{message.ID})
	return err
}

// Ack marks messages as handled, and wakes nobody. An unknown id acks none of them. One that
// was already acked is a conflict, unless by the calling session's own answer, and the others are
// acked and returned with the error.
func (m Mail) Ack(ctx context.Context, ids []mail.ID) ([]mail.ID, error) {
	if len(ids) == 0 {
		return nil, fault.New(fault.Usage, "no id is given")
	}
	var conflicts []string
	acked, err := write(ctx, m.app, func(tx *hub.Tx) ([]mail.ID, error) {
		box, err := m.mailbox(tx)
		if err != nil {
			return nil, err
		}
		var acked []mail.ID
		for _, id := range distinctBy(ids, mail.ID.String) {
			err := m.ack(tx, box, id)
			switch {
			case err == nil:
				acked = append(acked, id)
			case fault.Is(err, fault.Conflict):
				conflicts = append(conflicts, err.Error())
			default:
				return nil, err
			}
		}
		return acked, nil
	})
	if err != nil || len(conflicts) == 0 {
		return acked, err
	}
	return acked, fault.New(fault.Conflict, "%s", strings.Join(conflicts, "; ")).WithHint("what is already acked needs nothing more")
}

func (m Mail) ack(tx *hub.Tx, box unit.Unit, id mail.ID) error {
	by, err := m.acker(tx, box)
	if err != nil {
		return err
	}
	if by != box.ID { // It may not ack what it may not read.
		if _, err := m.get(tx, box, id); err != nil {
			return err
		}
	}
	err = mail.Ack(tx, box.ID, by, id)
	if fault.Is(err, fault.Conflict) && m.app.caller.Self.Kind == unit.Session {
		return m.unlessAckedByOwnAnswer(tx, box, id, err)
	}
	return m.hintAtOwner(tx, id, err)
}

// unlessAckedByOwnAnswer gives the conflict, unless the message is a question or a request that
// the calling session has handled itself. Its reply or its decision will have acked that.
func (m Mail) unlessAckedByOwnAnswer(tx *hub.Tx, box unit.Unit, id mail.ID, conflict error) error {
	ackedBy, err := mail.AckedBy(tx, box.ID, id)
	if err != nil {
		return err
	}
	message, err := mail.Get(tx, id)
	if err != nil {
		return err
	}
	if ackedBy == m.app.caller.Self.ID && message.NeedsAnswer() {
		return nil
	}
	return conflict
}

// acker is the mailbox itself, unless a unit or a script is acting for an owner.
func (m Mail) acker(tx *hub.Tx, box unit.Unit) (unit.ID, error) {
	if box.Kind != unit.Owner || m.app.caller.IsPerson() {
		return box.ID, nil
	}
	self, err := m.app.caller.Address(tx)
	return self.ID, err
}
