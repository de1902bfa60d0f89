package mail

import (
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
)

// Invariant is a way in which a hub's data can fail to add up.
type Invariant struct {
	// Problem names the rows that break the invariant.
	Problem string
	// Rows is what follows FROM in a query for those rows.
	Rows string
}

// Invariants lists what a check of the whole hub looks for in the mail.
func Invariants() []Invariant {
	return []Invariant{
		{"messages with no recipient", `message WHERE NOT EXISTS (SELECT 1 FROM delivery WHERE delivery.message = message.id)`},
		{"messages from no unit", `message WHERE NOT ` + unit.ExistsSQL(`sender`) + ` OR NOT ` + unit.ExistsSQL(`reply_to`)},
		{"deliveries of no message", `delivery WHERE NOT EXISTS (SELECT 1 FROM message WHERE message.id = delivery.message)`},
		{"deliveries to no unit", `delivery WHERE NOT ` + unit.ExistsSQL(`delivery.unit`)},
		{"open messages that are not unread", `open_message WHERE NOT EXISTS (SELECT 1 FROM delivery
			WHERE delivery.message = open_message.message AND delivery.unit = open_message.unit AND acked_at = 0)`},
		{"mailbox counts that are wrong", `(` + recountSQL(`TRUE`) + ` EXCEPT SELECT * FROM mailbox_count) wrong`},
		{"counts of mail that is not there", `mailbox_count WHERE total > 0
			AND NOT EXISTS (SELECT 1 FROM delivery WHERE delivery.unit = mailbox_count.unit)`},
		{"messages missing from the search index", `message WHERE id <= ` + lastIndexedSQL + `
			AND NOT EXISTS (SELECT 1 FROM search WHERE search.rowid = message.id)`},
	}
}

// AskingApprovalSQL is a query for the ids of the messages that ask for approval. It reads
// every message, so it is only for a check of the whole hub.
const AskingApprovalSQL = `SELECT id FROM message WHERE action <> ''`

// Total counts every message in the hub.
func Total(tx *hub.Tx) (int64, error) {
	return hub.Value[int64](tx.Row(`SELECT count(*) FROM message`))
}
