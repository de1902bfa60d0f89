package usage

import (
	"context"
	"time"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
)

// Prune forgets the messages and transcripts of the units that ended longer ago than age, and in
// which minute any older tokens were used. The totals stay.
func Prune(ctx context.Context, h *hub.Hub, age time.Duration) error {
	ids, err := hub.ReadValue(ctx, h, func(tx *hub.Tx) ([]unit.ID, error) {
		return hub.All(tx, hub.Value[unit.ID], `SELECT unit FROM transcript UNION SELECT unit FROM counted_message
			UNION SELECT unit FROM token_charge`)
	})
	if err != nil {
		return err
	}
	for _, id := range ids {
		if err := h.Write(ctx, func(tx *hub.Tx) error { return forgetIfEnded(tx, id, tx.Now.Add(-age)) }); err != nil {
			return err
		}
		hub.LetOthersWrite()
	}
	return h.Write(ctx, func(tx *hub.Tx) error {
		return tx.Exec(`DELETE FROM token_minute WHERE minute < $1`, MinuteOf(tx.Now.Add(-age)))
	})
}

func forgetIfEnded(tx *hub.Tx, id unit.ID, before hub.Time) error {
	u, err := unit.Get(tx, id)
	if err != nil {
		return err
	}
	isRunning := u.ID != 0 && u.Recorded() != unit.Exited
	if isRunning || u.Since() > before {
		return nil
	}
	if err := tx.Exec(`DELETE FROM transcript WHERE unit = $1`, id); err != nil {
		return err
	}
	if err := tx.Exec(`DELETE FROM token_charge WHERE unit = $1`, id); err != nil {
		return err
	}
	return tx.Exec(`DELETE FROM counted_message WHERE unit = $1`, id)
}
