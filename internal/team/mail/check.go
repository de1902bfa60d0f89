package mail

import (
	"fmt"

	"github.com/parley/parley/internal/sys/hub"
)

// Health is the result of checking a hub.
type Health struct {
	Units    int64    `json:"units"`
	Messages int64    `json:"messages"`
	Problems []string `json:"problems"`
}

// recount is a query for what the deliveries that meet a condition add to the tally.
func recount(condition string) string {
	by := func(thread, sender, group string) string {
		return `SELECT unit, ` + thread + ` AS thread, ` + sender + ` AS sender, count(*) AS total, count(*) FILTER (WHERE acked_at = 0)
			FROM delivery JOIN message ON id = message WHERE ` + condition + ` GROUP BY unit` + group
	}
	return by(`''`, `0`, ``) + ` UNION ALL ` + by(`thread`, `0`, `, thread`) +
		` UNION ALL ` + by(`''`, `sender`, `, sender`) + ` UNION ALL ` + by(`thread`, `sender`, `, thread, sender`)
}

// Check reads the whole hub, and lists what is wrong with its storage or does
// not add up in its mail.
func Check(tx *hub.Tx) (h Health, err error) {
	if h.Problems, err = tx.Verify(); err != nil || len(h.Problems) > 0 {
		return h, err
	}
	for _, rule := range [][2]string{
		{"messages with no recipient", `message WHERE NOT EXISTS (SELECT 1 FROM delivery WHERE delivery.message = message.id)`},
		{"messages from no unit", `message WHERE sender NOT IN (SELECT id FROM unit) OR reply_to NOT IN (SELECT id FROM unit)`},
		{"deliveries of no message", `delivery WHERE NOT EXISTS (SELECT 1 FROM message WHERE message.id = delivery.message)`},
		{"deliveries to no unit", `delivery WHERE unit NOT IN (SELECT id FROM unit)`},
		{"sessions of no unit", `session WHERE unit NOT IN (SELECT id FROM unit)`},
		{"mailbox counts that are wrong", `(` + recount(`TRUE`) + ` EXCEPT SELECT * FROM tally) wrong`},
		{"counts of mail that is not there", `tally WHERE total > 0 AND NOT EXISTS (SELECT 1 FROM delivery WHERE delivery.unit = tally.unit)`},
		{"messages missing from the search index", `message WHERE id <= (SELECT indexed FROM parley)
			AND NOT EXISTS (SELECT 1 FROM search WHERE search.rowid = message.id)`},
	} {
		n, err := hub.Value[int64](tx.Row(`SELECT count(*) FROM ` + rule[1]))
		if err != nil {
			return h, err
		}
		if n > 0 {
			h.Problems = append(h.Problems, fmt.Sprintf("%s: %d", rule[0], n))
		}
	}
	err = tx.Row(`SELECT (SELECT count(*) FROM unit WHERE kind <> 'shell'), (SELECT count(*) FROM message)`).Scan(&h.Units, &h.Messages)
	return h, err
}
