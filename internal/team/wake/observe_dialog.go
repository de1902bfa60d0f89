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

// checkAnswerable records whether a key could answer the unit's dialog now. That takes a screen
// which shows the whole dialog, so it changes with the size of the pane.
func (s *Service) checkAnswerable(ctx context.Context, t target) {
	if t.Recorded() != unit.Blocked || t.harness.Permissions.Keys == nil || !t.hasScreen() {
		return
	}
	shown, err := s.shownDialog(ctx, t.Unit)
	request, isPending := dialog.Find(t.Unit, shown.ID)
	if err != nil || !isPending || request.Route != harness.ByKey {
		return
	}
	takesKey := false
	staysAsShown := waitFor(ctx, s.clock, steadyTime, func() bool { // One look may catch a redraw.
		v := t.lookForRequest(ctx, request)
		takesKey = v.isInFront && !t.hasLookalike(v, request)
		mayYetBeDrawn := v.Activity != harness.Dialog && s.clock.now().Sub(request.Asked) < slowDraw
		return !v.isReadable() || mayYetBeDrawn || takesKey == shown.Answerable
	})
	if staysAsShown {
		return
	}
	if err := s.Hub.WriteNoSync(ctx, func(tx *hub.Tx) error { return request.SetAnswerable(tx, takesKey) }); err != nil {
		s.Log.Warn("cannot record whether a dialog can be answered", logfile.Unit(t.ID, t.Handle), "error", err)
	}
}

// isBlockedUnseen reports whether a unit of this machine is at a dialog that no screen shows.
func isBlockedUnseen(u unit.Unit) bool {
	return u.State() == unit.Blocked && u.Pane.IsZero() && !u.Elsewhere()
}

// checkBlockedUnseen moves a unit on if the harness's own files show that each of its dialogs has been
// answered at its terminal. The next hook may be a long command away, or a prompt.
func (s *Service) checkBlockedUnseen(ctx context.Context, t *target) {
	process, _ := t.process()
	activity := t.harness.Permissions.Activity(t.harness.AccountIn(process.Environ()), t.Process)
	mayBeOpen := func(r dialog.Request) bool { return !r.IsKnownClosed(t.harness.Permissions, activity) }
	pending := dialog.Pending(t.Unit)
	if len(pending) == 0 || slices.ContainsFunc(pending, mayBeOpen) {
		return
	}
	seen := unit.Input{Trigger: unit.TurnBegan}
	if activity == harness.Ready { // Escape ends the turn as well, with no hook.
		seen.Trigger = unit.SeenIdle
	}
	s.correctOrLog(ctx, t, seen)
}
