// Package usage counts each unit's tokens, from what its harness reports. It owns the tables
// token_count, token_minute, token_charge, counted_message and transcript.
//
// A hook names a session's transcript, and Refresh reads what has been added to it. Each message
// is counted once in the whole hub, by its id, so it does not matter how often it is read, by
// how many processes, or in how many copies of the conversation.
package usage

import (
	"crypto/sha256"
	"encoding/binary"
	"math"
	"slices"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
)

const (
	nanodollarsPerDollar = 1e9
	// maxCount bounds what one message may claim, so that no sum overflows.
	maxCount = 1e12
	// messagesPerQuery is how many messages are looked up at once.
	messagesPerQuery = 500
)

// countColumns are a usage in any of the tables.
const countColumns = `input_tokens, output_tokens, cached_tokens, nanodollars`

// countArgs gives the arguments of a statement: these keys, and then a value for each of countColumns.
func countArgs(u harness.Usage, keys ...any) []any {
	return append(keys, u.InputTokens, u.OutputTokens, u.CachedTokens, int64(math.Round(u.CostUSD*nanodollarsPerDollar)))
}

// loadCounts reads the rows of a table whose key is one of the ids.
func loadCounts[ID ~int64](tx *hub.Tx, table, key string, ids []ID) (map[ID]harness.Usage, error) {
	counts := map[ID]harness.Usage{}
	err := tx.Each(func(row hub.Row) error {
		var id ID
		var u harness.Usage
		var nanodollars int64
		if err := row.Scan(&id, &u.InputTokens, &u.OutputTokens, &u.CachedTokens, &nanodollars); err != nil {
			return err
		}
		u.CostUSD = float64(nanodollars) / nanodollarsPerDollar
		counts[id] = u
		return nil
	}, `SELECT `+key+`, `+countColumns+` FROM `+table+` WHERE `+hub.In(key, ids))
	return counts, err
}

// Of gives the usage of those of these units that have any, as last recorded.
func Of(tx *hub.Tx, ids ...unit.ID) (map[unit.ID]harness.Usage, error) {
	return loadCounts(tx, `token_count`, `unit`, ids)
}

// Record stores a unit's total so far. It is for a one-shot unit, whose call keeps the count.
func Record(tx *hub.Tx, u unit.Unit, total harness.Usage) error {
	totals, err := Of(tx, u.ID)
	if err != nil || total == (harness.Usage{}) || total == totals[u.ID] {
		return err
	}
	if err := addToMinute(tx, u, tx.Now, total.Minus(totals[u.ID])); err != nil {
		return err
	}
	return saveTotal(tx, u.ID, total)
}

func saveTotal(tx *hub.Tx, id unit.ID, total harness.Usage) error {
	return tx.Exec(`INSERT INTO token_count (unit, `+countColumns+`) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (unit) DO UPDATE SET input_tokens = $2, output_tokens = $3, cached_tokens = $4, nanodollars = $5`,
		countArgs(total, id)...)
}

// Count adds to a session's total whatever in these messages has not been counted yet.
func Count(tx *hub.Tx, u unit.Unit, messages ...harness.Message) error {
	var added harness.Usage
	for some := range slices.Chunk(messages, messagesPerQuery) {
		growth, err := markCounted(tx, u, some)
		if err != nil {
			return err
		}
		added = added.Plus(growth)
	}
	if added == (harness.Usage{}) {
		return nil
	}
	totals, err := Of(tx, u.ID)
	if err != nil {
		return err
	}
	return saveTotal(tx, u.ID, totals[u.ID].Plus(added))
}

// markCounted stores the messages, and gives what was new in them.
func markCounted(tx *hub.Tx, u unit.Unit, messages []harness.Message) (harness.Usage, error) {
	keys := make([]int64, len(messages))
	for i, message := range messages {
		keys[i] = keyOf(message)
	}
	counted, err := loadCounts(tx, `counted_message`, `id`, keys)
	if err != nil {
		return harness.Usage{}, err
	}
	var added harness.Usage
	for i, message := range messages {
		key := keys[i]
		growth := message.Usage.Growth(counted[key])
		if growth == (harness.Usage{}) || !isPlausible(growth) {
			continue
		}
		counted[key] = counted[key].Plus(growth)
		added = added.Plus(growth)
		err := tx.Exec(`INSERT INTO counted_message (id, unit, `+countColumns+`) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (id) DO UPDATE SET input_tokens = $3, output_tokens = $4, cached_tokens = $5, nanodollars = $6`,
			countArgs(counted[key], key, u.ID)...)
		if err != nil {
			return harness.Usage{}, err
		}
		if err := addToMinute(tx, u, usedAt(message, tx.Now), growth); err != nil {
			return harness.Usage{}, err
		}
	}
	return added, nil
}

func isPlausible(u harness.Usage) bool {
	return max(u.InputTokens, u.OutputTokens, u.CachedTokens) < maxCount && u.CostUSD*nanodollarsPerDollar < maxCount
}

// keyOf is a hash of a message's id, so that no text of a transcript reaches the hub. It has 53
// bits, which any reader of an export can hold.
func keyOf(message harness.Message) int64 {
	sum := sha256.Sum256([]byte(message.ID))
	return int64(binary.BigEndian.Uint64(sum[:]) >> 11)
}
