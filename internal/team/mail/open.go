package mail

import (
	"slices"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
)

// A message is open while it waits for a person: it is a question or tells of an obstacle, and
// nobody has answered, acked or withdrawn it. The table open_message has a row for each person
// who got it, so that finding these few never reads a mailbox. Any one of them closes it for all.

// IsObstacle reports whether the notice tells of something that only a person can clear.
func (n Notice) IsObstacle() bool { return n == TaskBlocked || n == Unwakeable || n == Flooded }

// IsQuestion reports whether a reply is all that the request needs.
func (r Request) IsQuestion() bool { return len(r.Ask) > 0 && !r.AsksApproval() }

// markOpen also counts a shell's address as a person's, since that stands in where there is no owner.
func (s Sent) markOpen(tx *hub.Tx, to unit.Unit) error {
	isForPerson := to.Kind == unit.Owner || to.Kind == unit.Shell
	needsPerson := s.IsQuestion() || s.Notice.IsObstacle()
	if !isForPerson || !needsPerson {
		return nil
	}
	return tx.Exec(`INSERT INTO open_message (message, unit) VALUES ($1, $2)`, s.ID, to.ID)
}

// Inherit gives a hub's first owner a copy of each open message, since those went to a shell's
// address for want of an owner. It wakes nobody.
func Inherit(tx *hub.Tx, owner unit.Unit) error {
	messages, err := openMessages(tx)
	if err != nil {
		return err
	}
	for _, m := range messages {
		if m.WasSentTo(owner.ID) {
			continue
		}
		if err := (Sent{Message: m}).putInMailbox(tx, owner); err != nil {
			return err
		}
	}
	return nil
}

func openMessages(tx *hub.Tx) ([]Message, error) {
	return selection{ids: `SELECT message FROM open_message`, excerpts: true}.all(tx)
}

// MarkHandled closes a message, if it is open in this mailbox. It stays unread.
func MarkHandled(tx *hub.Tx, box unit.ID, id ID) error {
	return tx.Exec(`DELETE FROM open_message WHERE message = $1
		AND EXISTS (SELECT 1 FROM open_message WHERE message = $1 AND unit = $2)`, id, box)
}

// OpenQuery lists, as part of a batch, the ids of the open messages.
func OpenQuery(found *[]ID) hub.Query {
	return hub.Collect(found, hub.Value[ID], `SELECT DISTINCT message FROM open_message`)
}

// OpenNotices gives the open notices of one kind, oldest first.
func OpenNotices(tx *hub.Tx, notice Notice) ([]Message, error) {
	messages, err := openMessages(tx)
	return slices.DeleteFunc(messages, func(m Message) bool { return m.Notice != notice }), err
}

// CloseNotices closes a unit's open notices of one kind. They stay unread.
func CloseNotices(tx *hub.Tx, about unit.ID, notice Notice) error {
	messages, err := OpenNotices(tx, notice)
	if err != nil {
		return err
	}
	for _, m := range messages {
		if m.SenderID != about {
			continue
		}
		if err := closeMessage(tx, m.ID); err != nil {
			return err
		}
	}
	return nil
}

func closeMessage(tx *hub.Tx, id ID) error {
	return tx.Exec(`DELETE FROM open_message WHERE message = $1`, id)
}
