package dispatch

import (
	"cmp"
	"context"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/event"
	"github.com/parley/parley/internal/team/lifecycle"
	"github.com/parley/parley/internal/team/unit"
)

// terms are what a dispatch began with. They are the data of its first event.
type terms struct {
	Began    int64  `json:"began"` // Unix milliseconds, as is the next
	Deadline int64  `json:"deadline"`
	Schema   string `json:"schema"`
}

func (d Dispatcher) logStart(ctx context.Context, id unit.ID, r Request) (u unit.Unit, t terms, err error) {
	err = d.Hub.Write(ctx, func(tx *hub.Tx) error {
		u, err = unit.Load(tx, id)
		if err == nil && u.Kind == unit.OneShot {
			u.Process = proc.Self()
			u.Finish()
			err = lifecycle.Apply(tx, &u, unit.Input{Trigger: unit.RunBegan})
		}
		t = terms{int64(tx.Now), int64(tx.Now.Add(r.Timeout)), r.Schema.Source}
		return cmp.Or(err, event.Log(tx, u.Author(), event.DispatchStart, event.Data{
			"id": id, "strategy": r.Via, "by": d.Caller.Name(), "role": r.Worker.Role.Name, "began": t.Began, "deadline": t.Deadline, "schema": t.Schema,
		}))
	})
	return u, t, err
}

func (d Dispatcher) logEnd(ctx context.Context, u unit.Unit, t terms, v Verdict) error {
	return d.Hub.Write(context.WithoutCancel(ctx), func(tx *hub.Tx) error {
		var err error
		if v == TimedOut {
			err = event.Log(tx, u.Author(), event.BudgetExceeded, event.Data{
				"budget": "seconds", "limit": float64(t.Deadline-t.Began) / 1000, "used": float64(int64(tx.Now)-t.Began) / 1000,
			})
		}
		err = cmp.Or(err, event.Log(tx, u.Author(), event.DispatchEnd, event.Data{"id": u.ID, "verdict": v}))
		if err == nil && u.Kind == unit.OneShot {
			var stored unit.Unit
			if stored, err = unit.Load(tx, u.ID); err != nil {
				return err
			}
			stored.Worktree = u.Worktree
			input := unit.Input{Trigger: unit.SessionEnded}
			if u.Worktree.IsZero() {
				input.Trigger = unit.Pruned
			}
			err = lifecycle.Apply(tx, &stored, input)
		}
		return err
	})
}
