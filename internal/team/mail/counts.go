package mail

import (
	"strings"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
)

// Counts are a mailbox's size.
type Counts struct {
	Total  int64 `json:"total"`
	Unread int64 `json:"unread"`
}

// addToCounts adds to a mailbox's counts under each of the four filters that a message
// matches: none, its sender, its thread, and both. So reading a count never depends on how much
// mail there is. In the table, an empty thread and the sender 0 stand for any.
func addToCounts(tx *hub.Tx, box unit.ID, thread string, sender unit.ID, add Counts) error {
	return tx.Exec(`INSERT INTO mailbox_count VALUES
		($1, '', 0, $4, $5), ($1, '', $3, $4, $5), ($1, $2, 0, $4, $5), ($1, $2, $3, $4, $5)
		ON CONFLICT (unit, thread, sender) DO UPDATE SET total = mailbox_count.total + $4, unread = mailbox_count.unread + $5`,
		box, thread, sender, add.Total, add.Unread)
}

// Count gives a mailbox's counts, within a thread and from a sender if these are not zero.
func Count(tx *hub.Tx, box unit.ID, thread string, sender unit.ID) (Counts, error) {
	var counts Counts
	row := tx.Row(`SELECT total, unread FROM mailbox_count WHERE unit = $1 AND thread = $2 AND sender = $3`, box, thread, sender)
	_, err := hub.Found(row.Scan(&counts.Total, &counts.Unread))
	return counts, err
}

// UnreadCounts gives how much is unread in each of these mailboxes.
func UnreadCounts(tx *hub.Tx, boxes []unit.ID) (map[unit.ID]int64, error) {
	counts := map[unit.ID]int64{}
	err := tx.Each(func(row hub.Row) error {
		var box unit.ID
		var unread int64
		if err := row.Scan(&box, &unread); err != nil {
			return err
		}
		counts[box] = unread
		return nil
	}, `SELECT unit, unread FROM mailbox_count WHERE thread = '' AND sender = 0 AND unread > 0 AND `+hub.In(`unit`, boxes))
	return counts, err
}

// recountSQL is a query that computes rows of mailbox_count afresh, from the deliveries that
// meet a condition.
func recountSQL(condition string) string {
	countBy := func(thread, sender, groups string) string {
		return `SELECT unit, ` + thread + ` AS thread, ` + sender + ` AS sender, count(*) AS total, count(*) FILTER (WHERE acked_at = 0)
			FROM delivery JOIN message ON id = message WHERE ` + condition + ` GROUP BY ` + groups
	}
	return strings.Join([]string{
		countBy(`''`, `0`, `unit`),
		countBy(`thread`, `0`, `unit, thread`),
		countBy(`''`, `sender`, `unit, sender`),
		countBy(`thread`, `sender`, `unit, thread, sender`),
	}, ` UNION ALL `)
}
