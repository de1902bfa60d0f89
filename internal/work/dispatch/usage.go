package dispatch

import (
	"context"
	"strings"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/logfile"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/usage"
)

// stillAtWork begins the reason for the verdict Waiting.
const stillAtWork = "it is still at work"

// recordUsage gives the OnUsage of a one-shot unit's call. The call goes on whether or not its count is stored.
func (run *oneShot) recordUsage(ctx context.Context) func(harness.Usage) {
	return func(total harness.Usage) {
		err := run.Hub.WriteNoSync(context.WithoutCancel(ctx), func(tx *hub.Tx) error { return usage.Record(tx, run.worker, total) })
		if err != nil {
			run.Log.Warn("cannot record a worker's tokens", logfile.Unit(run.worker.ID, run.worker.Handle), "error", err)
		}
	}
}

// addUsage gives a result what its worker in a pane has used so far, and says if the worker is limited.
func (d Dispatcher) addUsage(ctx context.Context, worker unit.Unit, result *Result) error {
	if err := usage.Refresh(ctx, d.Hub, worker); err != nil {
		return err
	}
	return d.Hub.Read(ctx, func(tx *hub.Tx) error {
		now, err := unit.Load(tx, worker.ID)
		if err != nil {
			return err
		}
		isUnfinished := result.Verdict == Waiting || result.Verdict == TimedOut
		if isUnfinished && now.Recorded() == unit.Limited {
			result.Reason = strings.TrimPrefix(result.Reason, stillAtWork+"; ")
			result.Reason = "it is " + now.DescribeLimit() + "; " + result.Reason
		}
		totals, err := usage.Of(tx, worker.ID)
		result.Usage = totals[worker.ID]
		return err
	})
}
