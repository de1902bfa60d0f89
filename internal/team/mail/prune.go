package mail

import (
	"slices"

	"github.com/parley/parley/internal/sys/hub"
)

// Table is the table whose ids Prune is given spans of.
const Table = "message"

// Prune deletes a span's messages from before a time that every recipient has acked, except
// those in keep. It gives the ids of the deleted messages.
func Prune(tx *hub.Tx, span hub.Span, before hub.Time, keep []ID) ([]ID, error) {
	ids, err := hub.All(tx, hub.Value[ID], `SELECT id FROM message WHERE `+span.Holds(`id`)+` AND sent_at < $1
		AND NOT EXISTS (SELECT 1 FROM delivery WHERE delivery.message = message.id AND acked_at = 0 AND `+span.Holds(`message`)+`)`, before)
	if err != nil {
		return nil, err
	}
	ids = slices.DeleteFunc(ids, func(id ID) bool { return slices.Contains(keep, id) })
	if len(ids) == 0 {
		return nil, nil
	}
	prunedCounts := `(` + recountSQL(span.Holds(`id`)+` AND `+hub.In(`message`, ids)) + `) pruned`
	statements := []string{
		// Every row conflicts, so this subtracts. SQLite needs the WHERE to parse the ON.
		`INSERT INTO mailbox_count SELECT unit, thread, sender, total, 0 FROM ` + prunedCounts + ` WHERE TRUE
			ON CONFLICT (unit, thread, sender) DO UPDATE SET total = mailbox_count.total - excluded.total`,
		`DELETE FROM mailbox_count WHERE total = 0 AND (unit, thread, sender) IN (SELECT unit, thread, sender FROM ` + prunedCounts + `)`,
		`DELETE FROM search WHERE ` + hub.In(`rowid`, ids),
		`DELETE FROM delivery WHERE ` + hub.In(`message`, ids),
		`DELETE FROM message WHERE ` + hub.In(`id`, ids),
	}
	for _, statement := range statements {
		if err := tx.Exec(statement); err != nil {
			return nil, err
		}
	}
	return ids, nil
}
