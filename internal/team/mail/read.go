package mail

import (
	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
)

// Get loads a message, whomever it was sent to. If there is none, the fault is NotFound.
func Get(tx *hub.Tx, id ID) (Message, error) {
	m, err := selection{ids: `$1`, args: hub.Args{id}}.first(tx)
	if err != nil {
		return Message{}, err
	}
	if m.ID == 0 {
		return Message{}, fault.New(fault.NotFound, "there is no message %s", id)
	}
	return m, nil
}

// GetFrom loads a message that was sent to box, or whose replies go to box.
func GetFrom(tx *hub.Tx, box unit.ID, id ID) (Message, error) {
	m, err := selection{ids: `$1`, args: hub.Args{id}, box: box}.first(tx)
	if err != nil {
		return Message{}, err
	}
	getsAnswers := m.ID != 0 && m.ReplyTo == box
	if !m.WasSentTo(box) && !getsAnswers {
		return Message{}, notInMailbox(id)
	}
	return m, nil
}

func notInMailbox(id ID) error {
	return fault.New(fault.NotFound, "%s is not in this mailbox", id).WithHint("list it with: parley mail inbox")
}

// Openings loads the messages that have these ids, oldest first, with only the opening of each body.
func Openings(tx *hub.Tx, ids []ID) ([]Message, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	return selection{ids: `SELECT id FROM message WHERE ` + hub.In(`id`, ids), excerpts: true}.all(tx)
}

// LastWord is the newest message from a unit on its thread, acked or not, and whether
// any mail has gone to that unit since.
func LastWord(tx *hub.Tx, u unit.Unit) (m Message, answered bool, err error) {
	m, err = selection{ids: `SELECT max(id) FROM message WHERE sender = $1 AND thread = $2`, args: hub.Args{u.ID, u.Thread}}.first(tx)
	if err != nil {
		return Message{}, false, err
	}
	answered, err = hub.Value[bool](tx.Row(`SELECT EXISTS (SELECT 1 FROM delivery WHERE unit = $1 AND message > $2)`, u.ID, m.ID))
	return m, answered, err
}

// LastAnswer is a child's newest message to its parent or on the thread of its brief, or else the
// notice that it has since ended its work with none. Other notices do not count.
func LastAnswer(tx *hub.Tx, child unit.Unit) (Message, error) {
	const ids = `SELECT id FROM message WHERE sender = $1 AND (request NOT LIKE '%"notice":"%' OR request LIKE $4)
		AND (thread = $2 OR EXISTS (SELECT 1 FROM delivery WHERE message = id AND unit = $3)) ORDER BY id DESC LIMIT 1`
	isQuiet := `%"notice":"` + string(Quiet) + `"%`
	return selection{ids: ids, args: hub.Args{child.ID, child.Thread, child.Parent, isQuiet}, excerpts: true}.first(tx)
}

// Ack marks a message in a mailbox as handled by a unit. The fault is NotFound if the message
// is not in the mailbox, and Conflict if it has been acked already.
func Ack(tx *hub.Tx, box, by unit.ID, id ID) error {
	var thread, ackedBy string
	var sender unit.ID
	var ackedAt hub.Time
	row := tx.Row(`SELECT thread, sender, acked_at, `+unit.HandleSQL(`acked_by`)+`
		FROM delivery, message WHERE message.id = $1 AND delivery.message = $1 AND delivery.unit = $2`, id, box)
	found, err := hub.Found(row.Scan(&thread, &sender, &ackedAt, &ackedBy))
	if err != nil {
		return err
	}
	if !found {
		return notInMailbox(id)
	}
	if ackedAt != 0 {
		return fault.New(fault.Conflict, "%s was already acked by %s at %s", id, ackedBy, ackedAt)
	}
	if err := tx.Exec(`UPDATE delivery SET acked_at = $1, acked_by = $2 WHERE message = $3 AND unit = $4`, tx.Now, by, id, box); err != nil {
		return err
	}
	if err := MarkHandled(tx, box, id); err != nil {
		return err
	}
	return addToCounts(tx, box, thread, sender, Counts{Unread: -1})
}

// AckedBy gives the unit that acked a message which is in a mailbox, or zero if none has.
func AckedBy(tx *hub.Tx, box unit.ID, id ID) (unit.ID, error) {
	return hub.Value[unit.ID](tx.Row(`SELECT acked_by FROM delivery WHERE message = $1 AND unit = $2`, id, box))
}
