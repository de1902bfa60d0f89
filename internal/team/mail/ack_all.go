package mail

import (
	"math"
	"slices"

	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
)

// Batch is a part of a mailbox's unread mail. No message that is stored later falls in it.
type Batch struct {
	box   unit.ID
	scope git.Scope
	span  hub.Span
}

// UnreadBatches divides a mailbox's unread messages in a scope into batches of at most a size, oldest first.
func UnreadBatches(tx *hub.Tx, box unit.ID, scope git.Scope, size int) ([]Batch, error) {
	ids, err := Batch{box: box, scope: scope, span: hub.Span{End: math.MaxInt64}}.unread(tx)
	var batches []Batch
	for some := range slices.Chunk(ids, size) {
		span := hub.Span{Start: int64(some[0]), End: int64(some[len(some)-1]) + 1}
		batches = append(batches, Batch{box: box, scope: scope, span: span})
	}
	return batches, err
}

// condition holds for the deliveries of the batch that are still unread.
func (b Batch) condition(args *hub.Args) string {
	condition := `unit = ` + args.Add(b.box) + ` AND acked_at = 0 AND ` + b.span.Holds(`message`)
	if !b.scope.IsLimited() {
		return condition
	}
	return condition + ` AND (SELECT ` + b.scope.Condition(args.Add) + ` FROM message sent WHERE sent.id = delivery.message)`
}

func (b Batch) unread(tx *hub.Tx) ([]ID, error) {
	var args hub.Args
	condition := b.condition(&args)
	return hub.All(tx, hub.Value[ID], `SELECT message FROM delivery WHERE `+condition+` ORDER BY message`, args...)
}

// Ack acks the messages of the batch that are still unread, and gives them.
func (b Batch) Ack(tx *hub.Tx, by unit.ID) ([]ID, error) {
	unread, err := b.unread(tx)
	if err != nil || len(unread) == 0 {
		return nil, err
	}
	var args hub.Args
	condition := b.condition(&args)
	ackedCounts := `(` + recountSQL(b.span.Holds(`id`)+` AND `+condition) + `) acked`
	// Every row conflicts, so this subtracts. SQLite needs the WHERE to parse the ON.
	err = tx.Exec(`INSERT INTO mailbox_count SELECT unit, thread, sender, 0, total FROM `+ackedCounts+` WHERE TRUE
		ON CONFLICT (unit, thread, sender) DO UPDATE SET unread = mailbox_count.unread - excluded.unread`, args...)
	if err != nil {
		return nil, err
	}
	// An agent's ack of its own copy closes nothing.
	openHere := `SELECT message FROM delivery JOIN open_message USING (message, unit) WHERE ` + condition
	if err := tx.Exec(`DELETE FROM open_message WHERE message IN (`+openHere+`)`, args...); err != nil {
		return nil, err
	}
	ack := `acked_at = ` + args.Add(tx.Now) + `, acked_by = ` + args.Add(by)
	return unread, tx.Exec(`UPDATE delivery SET `+ack+` WHERE `+condition, args...)
}
