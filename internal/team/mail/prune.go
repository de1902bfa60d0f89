package mail

import "github.com/parley/parley/internal/sys/hub"

// Prune deletes a span's messages from before a time that every recipient has acked,
// except a request for approval that is unanswered, or whose decision is live.
func Prune(tx *hub.Tx, span hub.Span, before hub.Time) (int64, error) {
	ids, err := hub.All(tx, hub.Value[ID], `SELECT id FROM message WHERE `+span.Holds(`id`)+` AND sent_at < $1
		AND NOT EXISTS (SELECT 1 FROM delivery WHERE delivery.message = message.id AND acked_at = 0 AND `+span.Holds(`message`)+`)
		AND (action = '' OR EXISTS (SELECT 1 FROM decision
			WHERE decision.request = message.id AND decision.request <> 0 AND (state <> 'live' OR expires_at <= $2)))`,
		before, tx.Now)
	if err != nil || len(ids) == 0 {
		return 0, err
	}
	counted := `(` + recount(span.Holds(`id`)+` AND `+hub.In(`message`, ids)) + `) gone`
	return int64(len(ids)), tx.Exec(`INSERT INTO tally SELECT unit, thread, sender, total, 0 FROM ` + counted + ` WHERE TRUE
			ON CONFLICT (unit, thread, sender) DO UPDATE SET total = tally.total - excluded.total;
		DELETE FROM tally WHERE total = 0 AND (unit, thread, sender) IN (SELECT unit, thread, sender FROM ` + counted + `);
		DELETE FROM search WHERE ` + hub.In(`rowid`, ids) + `;
		DELETE FROM delivery WHERE ` + hub.In(`message`, ids) + `;
		DELETE FROM message WHERE ` + hub.In(`id`, ids))
}
