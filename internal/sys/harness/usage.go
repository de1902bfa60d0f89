package harness

import "time"

// Usage is what a model's work cost, as far as the harness says. The three counts do not
// overlap, and mean the same for every harness.
type Usage struct {
	// InputTokens is the input that was not read from the provider's cache. It includes what was written there.
	InputTokens int64 `json:"input_tokens"`
	// OutputTokens includes reasoning.
	OutputTokens int64 `json:"output_tokens"`
	// CachedTokens is the input that was read from the cache.
	CachedTokens int64   `json:"cached_tokens"`
	CostUSD      float64 `json:"cost_usd,omitempty"`
}

// Tokens is the input and the output, without cached tokens.
func (u Usage) Tokens() int64 { return u.InputTokens + u.OutputTokens }

// Plus is the sum of two usages.
func (u Usage) Plus(other Usage) Usage {
	return Usage{
		InputTokens:  u.InputTokens + other.InputTokens,
		OutputTokens: u.OutputTokens + other.OutputTokens,
		CachedTokens: u.CachedTokens + other.CachedTokens,
		CostUSD:      u.CostUSD + other.CostUSD,
	}
}

// Minus is the difference of two usages. A count may be below zero.
func (u Usage) Minus(other Usage) Usage {
	return Usage{
		InputTokens:  u.InputTokens - other.InputTokens,
		OutputTokens: u.OutputTokens - other.OutputTokens,
		CachedTokens: u.CachedTokens - other.CachedTokens,
		CostUSD:      u.CostUSD - other.CostUSD,
	}
}

// Growth is how far each count is above that of an earlier report of the same thing.
func (u Usage) Growth(earlier Usage) Usage {
	return Usage{
		InputTokens:  max(u.InputTokens-earlier.InputTokens, 0),
		OutputTokens: max(u.OutputTokens-earlier.OutputTokens, 0),
		CachedTokens: max(u.CachedTokens-earlier.CachedTokens, 0),
		CostUSD:      max(u.CostUSD-earlier.CostUSD, 0),
	}
}

// Message is the usage of one answer of a model. A harness may report it several times, with
// counts that grow.
type Message struct {
	// ID is the same in each report, and in each copy of the conversation.
	ID string
	// At is zero if the harness did not say.
	At    time.Time
	Usage Usage
}

// Tally adds up messages, each of them once.
type Tally struct {
	counted map[string]Usage
	total   Usage
}

// Add counts what is new in a message.
func (t *Tally) Add(m Message) {
	if t.counted == nil {
		t.counted = map[string]Usage{}
	}
	growth := m.Usage.Growth(t.counted[m.ID])
	t.counted[m.ID] = t.counted[m.ID].Plus(growth)
	t.total = t.total.Plus(growth)
}

// Total is the sum so far.
func (t *Tally) Total() Usage { return t.total }
