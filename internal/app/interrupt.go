package app

import (
	"context"

	"github.com/parley/parley/internal/team/wake"
)

// Interrupt stops a unit's turn, and then gives it the words, unless they are empty, as a nudge.
func (a *App) Interrupt(ctx context.Context, name, words string) (wake.Outcome, error) {
	if words != "" {
		if err := wake.CheckNudge(words); err != nil {
			return wake.Outcome{}, err
		}
	}
	u, err := a.findListener(ctx, interruptUnit, name)
	if err != nil {
		return wake.Outcome{}, err
	}
	from, err := read(ctx, a, a.caller.Signature)
	if err != nil {
		return wake.Outcome{}, err
	}
	return a.wake.Interrupt(ctx, u, from, words)
}
