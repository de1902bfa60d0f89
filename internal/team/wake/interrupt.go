package wake

import (
	"context"

	"github.com/parley/parley/internal/team/event"
	"github.com/parley/parley/internal/team/unit"
)

// Interrupt stops a unit's turn, and then gives it words, if there are any, as a nudge. A
// unit that is not busy is no error.
func (s *Service) Interrupt(ctx context.Context, u unit.Unit, by event.Author, words string) (Outcome, error) {
	if u.State() == unit.Busy {
		r := skipped("parley knows no key that stops it")
		return r.outcomeFor(u), unconfirmed(u, r, u.Handle+" was not seen to stop")
	}
	if words == "" {
		return skipped("it is not busy").outcomeFor(u), nil
	}
	return s.Nudge(ctx, u, by, words)
}
