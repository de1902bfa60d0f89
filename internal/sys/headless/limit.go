package headless

import "time"

// LimitError is the failure of a call that a rate or usage limit ended.
type LimitError struct {
	// ResetsAt is when the limit ends, or zero if the harness did not say.
	ResetsAt time.Time
}

func (e *LimitError) Error() string {
	if e.ResetsAt.IsZero() {
		return "is rate-limited"
	}
	return "is rate-limited until " + e.ResetsAt.UTC().Format(time.RFC3339)
}
