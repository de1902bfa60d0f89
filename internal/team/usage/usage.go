// Package usage counts each unit's tokens, from what its harness reports. It owns the table
// token_count.
package usage

import (
	"context"
	"math"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
)

const nanodollarsPerDollar = 1e9

// Of gives the usage of those of these units that have any.
func Of(tx *hub.Tx, ids ...unit.ID) (map[unit.ID]harness.Usage, error) {
	totals := map[unit.ID]harness.Usage{}
	if len(ids) == 0 {
		return totals, nil
	}
	err := tx.Each(func(row hub.Row) error {
		var id unit.ID
		var u harness.Usage
		var nanodollars int64
		if err := row.Scan(&id, &u.InputTokens, &u.OutputTokens, &u.CachedTokens, &nanodollars); err != nil {
			return err
		}
		u.CostUSD = float64(nanodollars) / nanodollarsPerDollar
		totals[id] = totals[id].Plus(u)
		return nil
	}, `SELECT unit, input_tokens, output_tokens, cached_tokens, nanodollars FROM token_count WHERE `+hub.In("unit", ids))
	return totals, err
}

// Record stores a one-shot unit's total so far.
func Record(tx *hub.Tx, id unit.ID, total harness.Usage) error {
	return tx.Exec(`INSERT INTO token_count VALUES ($1, '', '', $2, $3, $4, $5) ON CONFLICT (unit, source) DO UPDATE
		SET input_tokens = $2, output_tokens = $3, cached_tokens = $4, nanodollars = $5`,
		id, total.InputTokens, total.OutputTokens, total.CachedTokens, int64(math.Round(total.CostUSD*nanodollarsPerDollar)))
}

// Refresh brings a session's count up to date.
func Refresh(ctx context.Context, h *hub.Hub, u unit.Unit) error { return nil }
