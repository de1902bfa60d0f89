package decision

import (
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/mail"
)

// PrunableMessages offers old mail for pruning, with the requests for approval among it.
var PrunableMessages = hub.Prunable{Table: mail.Table, Delete: pruneMessages}

// Prunable offers old decisions for pruning.
var Prunable = hub.Prunable{Table: "decision", Delete: pruneDecisions}

// pruneMessages keeps each request for approval that is unanswered, or whose decision is live.
func pruneMessages(tx *hub.Tx, span hub.Span, before hub.Time) (int64, error) {
	keep, err := hub.All(tx, hub.Value[mail.ID], `SELECT id FROM approval_request WHERE `+span.Holds(`id`)+`
		AND NOT EXISTS (`+answerSQL+` AND (state <> 'live' OR expires_at <= $1))`, tx.Now)
	if err != nil {
		return 0, err
	}
	pruned, err := mail.Prune(tx, span, before, keep)
	if err != nil || len(pruned) == 0 {
		return 0, err
	}
	return int64(len(pruned)), tx.Exec(`DELETE FROM approval_request WHERE ` + hub.In(`id`, pruned))
}

// pruneDecisions deletes a span's decisions that expired before a time. A decision stays for
// as long as its request does, or the request would wait for an answer again.
func pruneDecisions(tx *hub.Tx, span hub.Span, before hub.Time) (int64, error) {
	return tx.Change(`DELETE FROM decision WHERE expires_at < $1 AND `+span.Holds(`id`)+`
		AND NOT EXISTS (SELECT 1 FROM approval_request WHERE approval_request.id = decision.request)`, min(before, tx.Now))
}
