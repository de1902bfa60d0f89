package task

import (
	"slices"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/usage"
)

// chargeHolder has the holder's tokens put down to one task from now on, or to none, and pauses
// the meters of its others. The caller saves t.
func (t *Task) chargeHolder(tx *hub.Tx) error {
	if !t.HasStarted() {
		return nil
	}
	holder := t.Holder.ID
	others, err := collect(tx, `state = 'working' AND unit = $1 AND id <> $2 ORDER BY since DESC, id DESC`, holder, t.Key)
	if err != nil {
		return err
	}
	totals, err := usage.Of(tx, holder)
	if err != nil {
		return err
	}
	charged := toCharge(append([]Task{*t}, others...))
	t.runMeterIfCharged(charged, totals[holder])
	for _, other := range others {
		other.runMeterIfCharged(charged, totals[holder])
		if err := other.Save(tx); err != nil {
			return err
		}
	}
	if charged == 0 {
		return usage.EndCharge(tx, holder, int64(t.Key))
	}
	return usage.Charge(tx, holder, int64(charged))
}

// toCharge chooses among a holder's tasks, and gives zero for none. The one that it was started for
// comes first, so that no other claim takes it out of its budget.
func toCharge(latestFirst []Task) Key {
	if i := slices.IndexFunc(latestFirst, func(t Task) bool { return t.Conducted }); i >= 0 {
		return latestFirst[i].Key
	}
	if i := slices.IndexFunc(latestFirst, func(t Task) bool { return t.State == Working }); i >= 0 {
		return latestFirst[i].Key
	}
	return 0
}

// runMeterIfCharged pauses the meter or lets it run. What was used during a pause is passed over.
func (t *Task) runMeterIfCharged(charged Key, holderTotal harness.Usage) {
	if t.Meter.IsPaused {
		t.Meter.Reading = holderTotal
	}
	t.Meter.IsPaused = t.Key != charged
}
