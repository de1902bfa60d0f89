package hook

import (
	"context"
	"time"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/team/dialog"
	"github.com/parley/parley/internal/team/unit"
)

// openTimeout is how long a hook waits for its dialog to open. A harness that opens none by then
// may be waiting for the hook.
const openTimeout = 5 * time.Second

// openDialog records the dialog that the hook tells of.
func (in *invocation) openDialog(tx *hub.Tx) (unit.Input, error) {
	call := in.session.Call
	permission := call.Permission
	if permission.Tool == "" {
		permission.Detail = call.Text
	}
	dialog.CloseOver(in.unit, in.harness.Permissions)
	request := dialog.New(in.unit, permission, dialog.Asking{Attended: call.Attended, Subagent: call.Subagent, MayWait: in.MayWait})
	if err := request.Open(); err != nil {
		in.Wake.Log.Warn("cannot record a dialog, so only its own terminal can answer it", "error", err)
		request.Route = harness.NoRoute
		return request.Present(tx, in.unit)
	}
	in.request = request
	return dialog.Next(tx, in.unit)
}

// endCall is for a hook which shows that a turn goes on, unless another of its calls waits at a dialog.
func (in *invocation) endCall(tx *hub.Tx) (unit.Input, error) {
	isBlocked := in.unit.Recorded() == unit.Blocked
	// A parallel call's hook may have unblocked it just before the word that an answer waits for.
	if isBlocked || in.session.Moment == harness.Unblocked {
		dialog.EndCall(in.unit, in.session.Ended)
	}
	if !isBlocked {
		return unit.Input{Trigger: unit.TurnBegan}, nil
	}
	dialog.CloseOver(in.unit, in.harness.Permissions)
	return dialog.Next(tx, in.unit)
}

// AwaitAnswer waits beside a dialog, and gives what to print as JSON once a person has answered
// it through parley. If the dialog closes in any other way, it gives nil.
func (r Request) AwaitAnswer(ctx context.Context, settings config.Config, request dialog.Request) any {
	permissions := r.Harness.Permissions
	hasAsked := false
	order := request.Wait(ctx, dialog.WaitOptions{
		Obeys: func(pid int) bool { return !caller.IsAgents(settings, pid) },
		HasClosed: func() bool {
			activity := permissions.Activity(r.Harness.CurrentAccount(), request.Process)
			hasAsked = hasAsked || activity == harness.Dialog
			isDue := hasAsked || time.Since(request.Asked) > openTimeout
			return isDue && (activity == harness.Working || activity == harness.Ready)
		},
	})
	if order.Ruling == harness.NoRuling {
		return nil
	}
	return permissions.Decide(order.Ruling, order.Message)
}
