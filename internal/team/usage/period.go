package usage

import (
	"time"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
)

// MinuteOf is the start of the minute that holds t. Usage is kept by the minute.
func MinuteOf(t hub.Time) hub.Time { return t - t%hub.Time(time.Minute.Milliseconds()) }

// usedAt is when the harness says that a message was made, or else now.
func usedAt(m harness.Message, now hub.Time) hub.Time {
	if m.At.IsZero() {
		return now
	}
	return min(hub.Time(m.At.UnixMilli()), now)
}

// addToMinute records some usage under the task that the unit is working on.
func addToMinute(tx *hub.Tx, u unit.Unit, at hub.Time, used harness.Usage) error {
	return tx.Exec(`INSERT INTO token_minute (minute, unit, harness, task, `+countColumns+`)
		VALUES ($1, $2, $3, coalesce((SELECT task FROM token_charge WHERE unit = $2), 0), $4, $5, $6, $7)
		ON CONFLICT (minute, unit, harness, task) DO UPDATE SET
			input_tokens = token_minute.input_tokens + $4, output_tokens = token_minute.output_tokens + $5,
			cached_tokens = token_minute.cached_tokens + $6, nanodollars = token_minute.nanodollars + $7`,
		countArgs(used, MinuteOf(at), u.ID, u.Harness)...)
}

// Charge puts down to a task, by its key, whatever is counted for a unit from now on.
func Charge(tx *hub.Tx, id unit.ID, task int64) error {
	return tx.Exec(`INSERT INTO token_charge (unit, task) VALUES ($1, $2) ON CONFLICT (unit) DO UPDATE SET task = $2`, id, task)
}

// EndCharge undoes Charge, unless the unit has gone on to another task.
func EndCharge(tx *hub.Tx, id unit.ID, task int64) error {
	return tx.Exec(`DELETE FROM token_charge WHERE unit = $1 AND task = $2`, id, task)
}

// Share is what one unit used in a period, with one harness and for one task.
type Share struct {
	Unit    unit.ID
	Harness string
	// Task is a task's key, or zero.
	Task  int64
	Usage harness.Usage
}

// Since gives all that has been used from the start of the minute that holds a time.
func Since(tx *hub.Tx, start hub.Time) ([]Share, error) {
	scan := func(row hub.Row) (Share, error) {
		var s Share
		var nanodollars int64
		err := row.Scan(&s.Unit, &s.Harness, &s.Task, &s.Usage.InputTokens, &s.Usage.OutputTokens, &s.Usage.CachedTokens, &nanodollars)
		s.Usage.CostUSD = float64(nanodollars) / nanodollarsPerDollar
		s.Usage = s.Usage.Growth(harness.Usage{}) // The period may hold a correction, and not what that corrects.
		return s, err
	}
	return hub.All(tx, scan, `SELECT unit, harness, task, CAST(sum(input_tokens) AS BIGINT), CAST(sum(output_tokens) AS BIGINT),
		CAST(sum(cached_tokens) AS BIGINT), CAST(sum(nanodollars) AS BIGINT)
		FROM token_minute WHERE minute >= $1 GROUP BY unit, harness, task`, MinuteOf(start))
}
