package conductor

import (
	"fmt"
	"time"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/event"
	"github.com/parley/parley/internal/work/task"
)

// excess is a budget that a task has gone past. The zero excess is none.
type excess struct {
	budget      string
	limit, used float64
	reason      string
}

func (e excess) isNone() bool { return e.budget == "" }

func (b Budget) excessOfTokens(t task.Task) excess {
	used := t.Meter.Tokens()
	if b.MaxTokens == 0 || used <= int64(b.MaxTokens) {
		return excess{}
	}
	reason := fmt.Sprintf("it has used %d tokens, past its budget of %d", used, b.MaxTokens)
	return excess{budget: "tokens", limit: float64(b.MaxTokens), used: float64(used), reason: reason}
}

func (b Budget) excess(t task.Task, now hub.Time) excess {
	worked := t.Clock.Elapsed(now)
	if b.MaxTime == 0 || worked <= b.MaxTime {
		return b.excessOfTokens(t)
	}
	reason := fmt.Sprintf("it has taken %s, past its time budget of %s", worked.Round(time.Second), b.MaxTime)
	return excess{budget: "seconds", limit: b.MaxTime.Seconds(), used: worked.Seconds(), reason: reason}
}

// stopFor gives up a task that is past a budget.
func (e excess) stopFor(ch *change) error {
	if err := ch.log(event.BudgetExceeded, event.Data{"budget": e.budget, "limit": e.limit, "used": e.used}); err != nil {
		return err
	}
	return ch.giveUp(failure{reason: e.reason, feedback: advice("The last worker was stopped, as " + e.reason + ".")})
}
