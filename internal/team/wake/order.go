package wake

import (
	"unicode/utf8"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
)

// Limits on nudges, in characters.
const (
	// MaxNudge is the longest order.
	MaxNudge = 2000
	// maxQueued bounds the orders that wait for one unit's next hook, and orderOverhead is
	// what each counts for beyond its words.
	maxQueued     = 2400
	orderOverhead = 100
)

// Order is a nudge's words, and who gave them.
type Order struct {
	From  string
	Words string
}

// queuedOrders lists the orders that wait for a unit's next hook, the oldest first.
func queuedOrders(tx *hub.Tx, id unit.ID) ([]Order, error) {
	scan := func(row hub.Row) (Order, error) {
		var o Order
		err := row.Scan(&o.From, &o.Words)
		return o, err
	}
	return hub.All(tx, scan, `SELECT caller, words FROM queued_order WHERE unit = $1 ORDER BY place`, id)
}

// queueOrder keeps an order for a unit's next hook, unless too many are waiting.
func queueOrder(tx *hub.Tx, id unit.ID, order Order) error {
	queued, err := queuedOrders(tx, id)
	if err != nil {
		return err
	}
	size := utf8.RuneCountInString(order.Words)
	for _, earlier := range queued {
		size += utf8.RuneCountInString(earlier.Words) + orderOverhead
	}
	if len(queued) > 0 && size > maxQueued {
		return fault.New(fault.Unconfirmed, "it is busy, and has too many orders waiting to take this one").WithHint("send it as mail")
	}
	err = tx.Exec(`INSERT INTO queued_order (unit, place, caller, words)
		VALUES ($1, (SELECT coalesce(max(place), 0) + 1 FROM queued_order WHERE unit = $1), $2, $3)`, id, order.From, order.Words)
	if err != nil {
		return err
	}
	return unit.RequestWake(tx, id)
}

// dequeueOrders removes a unit's oldest orders.
func dequeueOrders(tx *hub.Tx, id unit.ID, count int) error {
	if count == 0 {
		return nil
	}
	return tx.Exec(`DELETE FROM queued_order WHERE unit = $1
		AND place IN (SELECT place FROM queued_order WHERE unit = $1 ORDER BY place`+hub.Limit(count)+`)`, id)
}
