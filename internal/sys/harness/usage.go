package harness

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

// Minus is what has been used since an earlier total.
func (u Usage) Minus(earlier Usage) Usage {
	return Usage{
		InputTokens:  u.InputTokens - earlier.InputTokens,
		OutputTokens: u.OutputTokens - earlier.OutputTokens,
		CachedTokens: u.CachedTokens - earlier.CachedTokens,
		CostUSD:      u.CostUSD - earlier.CostUSD,
	}
}
