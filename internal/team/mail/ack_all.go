package mail

import (
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
)

// UnreadIDs lists a mailbox's unread messages in a scope, oldest first.
func UnreadIDs(tx *hub.Tx, box unit.ID, scope git.Scope) ([]ID, error) {
	var args hub.Args
	source := deliveriesAlone
	if scope.IsLimited() {
		source = deliveriesFirst
	}
	conditions := source.join + ` AND unit = ` + args.Add(box) + ` AND acked_at = 0 AND ` + scope.Condition(args.Add)
	return hub.All(tx, hub.Value[ID], `SELECT message FROM `+source.tables+` WHERE `+conditions+` ORDER BY message`, args...)
}

// AckUnread is Ack for many messages at once. It passes over any that is no longer unread, and gives the rest.
func AckUnread(tx *hub.Tx, box, by unit.ID, ids []ID) ([]ID, error) {
	unread, err := hub.All(tx, hub.Value[ID],
		`SELECT message FROM delivery WHERE unit = $1 AND acked_at = 0 AND `+hub.In(`message`, ids)+` ORDER BY message`, box)
	if err != nil || len(unread) == 0 {
		return nil, err
	}
	these := `unit = $1 AND ` + hub.In(`message`, unread)
	// Every row conflicts, so this subtracts. SQLite needs the WHERE to parse the ON.
	err = tx.Exec(`INSERT INTO mailbox_count SELECT unit, thread, sender, 0, total FROM (`+recountSQL(these)+`) acked WHERE TRUE
		ON CONFLICT (unit, thread, sender) DO UPDATE SET unread = mailbox_count.unread - excluded.unread`, box)
	if err != nil {
		return nil, err
	}
	if err := tx.Exec(`DELETE FROM open_message WHERE message IN (SELECT message FROM open_message WHERE `+these+`)`, box); err != nil {
		return nil, err
	}
	return unread, tx.Exec(`UPDATE delivery SET acked_at = $2, acked_by = $3 WHERE `+these, box, tx.Now, by)
}
