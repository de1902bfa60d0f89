package wake

import (
	"context"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/mux"
	"github.com/parley/parley/internal/team/lifecycle"
	"github.com/parley/parley/internal/team/unit"
)

// captureTogether reads at one go the screens that Observe has to look at, if there are several.
func (s *Service) captureTogether(ctx context.Context, units []unit.Unit) map[mux.Pane]mux.View {
	var panes []mux.Pane
	for _, u := range units {
		if s.needsLook(u) && u.Process.Visible() {
			panes = append(panes, u.Pane)
		}
	}
	if len(panes) < 2 {
		return nil
	}
	return mux.LookAll(ctx, panes)
}

// isAsRecorded reports whether a capture shows nothing new of the unit. Anything that it does
// show is looked at afresh before it is recorded.
func (t target) isAsRecorded(captures map[mux.Pane]mux.View) bool {
	pane, isCaptured := captures[t.Pane]
	return isCaptured && t.hasScreen() && t.read(pane).confirms(t.Unit)
}

// confirms reports whether the view leaves nothing to find out. Behind a screen that is not
// recognised, the transcript may show a limit.
func (v view) confirms(u unit.Unit) bool {
	mayBeLimited := v.Limit.Hit || v.Activity == harness.Unrecognised
	return !v.corrects(u) && (!u.Hooked || !mayBeLimited)
}

// corrects reports whether the view shows u in another state than the recorded one.
func (v view) corrects(u unit.Unit) bool {
	seen := v.input()
	hooksKnowBetter := seen.Trigger == unit.LostTrack && u.Hooked
	return v.isReadable() && !hooksKnowBetter && lifecycle.Changes(u, seen)
}
