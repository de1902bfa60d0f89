package wake

import (
	"context"
	"slices"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/logfile"
	"github.com/parley/parley/internal/team/dialog"
	"github.com/parley/parley/internal/team/lifecycle"
	"github.com/parley/parley/internal/team/unit"
)

// mayYetDrawDialog reports whether a screen may only be late with a dialog. To believe it would
// close a request that nobody has answered.
func (s *Service) mayYetDrawDialog(t target, v view) bool {
	if t.Recorded() != unit.Blocked || age(s.clock, t.Unit) > slowDraw {
		return false
	}
	return slices.ContainsFunc(dialog.Pending(t.Unit), func(r dialog.Request) bool {
		precedesDialog := v.Activity == harness.Working || v.Activity == harness.Ready && r.Subagent
		return precedesDialog && r.Waits(t.harness.Permissions)
	})
}

// followDialogs makes a unit's dialog the one on its screen, if several wait for a key. Hooks
// come in any order, and none tells that one of the dialogs has been answered.
func (s *Service) followDialogs(ctx context.Context, t *target) {
	if t.Recorded() != unit.Blocked || t.harness.Permissions.Keys == nil {
		return
	}
	pending := dialog.Pending(t.Unit)
	if len(pending) < 2 {
		return
	}
	v := t.lookForDialog(ctx)
	front := slices.IndexFunc(pending, func(r dialog.Request) bool {
		_, isShown := t.keysFor(v, r.Permission)
		return isShown && !r.IsOver(t.harness.Permissions.Recorded(r.Transcript))
	})
	if front < 0 {
		return
	}
	err := s.Hub.WriteNoSync(ctx, func(tx *hub.Tx) error {
		u, err := unit.Load(tx, t.ID)
		if err != nil || u.Recorded() != unit.Blocked || !pending[front].IsOpen() {
			return err
		}
		t.Unit = u
		input, err := pending[front].Present(tx, u)
		if err != nil || input.Trigger == "" {
			return err
		}
		return lifecycle.Apply(tx, &t.Unit, input)
	})
	if err != nil {
		s.Log.Warn("cannot record which dialog a screen shows", logfile.Unit(t.ID, t.Handle), "error", err)
	}
}

// mayHaveLeftDialog reports whether u could be past its dialog, with no screen to show it.
func (s *Service) mayHaveLeftDialog(u unit.Unit) bool {
	return u.State() == unit.Blocked && !u.Elsewhere() && !s.target(u).hasScreen()
}

// checkLeftDialog asks the harness what became of a unit whose waiting hooks have all ended. No
// hook tells of Escape at a dialog, nor of Yes until the call is over.
func (s *Service) checkLeftDialog(ctx context.Context, t *target) {
	pending := dialog.Pending(t.Unit)
	if len(pending) == 0 || slices.ContainsFunc(pending, dialog.Request.IsOpen) {
		return
	}
	latest := pending[len(pending)-1]
	if latest.WasSent() { // The hook that ends its call brings the proof, but only to a blocked unit.
		return
	}
	switch t.harness.Permissions.Activity(latest.Account, t.Process) {
	case harness.Working:
		s.correctOrLog(ctx, t, unit.Input{Trigger: unit.TurnBegan})
	case harness.Ready:
		s.correctOrLog(ctx, t, unit.Input{Trigger: unit.SeenIdle})
	}
}
