package dialog

import (
	"slices"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
)

// This file keeps track of a unit's dialogs, of which parallel calls and subagents may open several.

// EndCall closes the request for a call that no longer waits. Those that cannot be answered go
// too, since a question's end may not be recognisable.
func EndCall(u unit.Unit, ended harness.EndedCall) {
	pending := Pending(u)
	isSentForCall := func(r Request) bool { return r.Call == ended.Call && r.WasSent() }
	if i := slices.IndexFunc(pending, isSentForCall); i >= 0 {
		pending[i].Close(ended.Ruling)
		return
	}
	for _, r := range pending {
		if r.Call == ended.Call || r.Route == harness.NoRoute {
			r.Close(harness.NoRuling)
		}
	}
}

// Next gives the input that brings a unit to the dialog that it should be shown at, and publishes
// that. With none open, the unit's turn goes on.
func Next(tx *hub.Tx, u unit.Unit) (unit.Input, error) {
	open := slices.DeleteFunc(Pending(u), func(r Request) bool { return !r.IsOpen() })
	if len(open) == 0 {
		return unit.Input{Trigger: unit.TurnBegan}, nil
	}
	// The oldest that can be answered comes first. Of the others, the newest is likeliest to be open still.
	next := open[len(open)-1]
	if i := slices.IndexFunc(open, func(r Request) bool { return r.Route != harness.NoRoute }); i >= 0 {
		next = open[i]
	}
	return next.Present(tx, u)
}

// OutlastsTurn reports whether a unit is at a subagent's dialog, which stays open while the
// session's own turns begin and end.
func OutlastsTurn(u unit.Unit, permissions harness.Permissions) bool {
	isSubagents := func(r Request) bool { return r.Subagent && r.Waits(permissions) }
	return u.Recorded() == unit.Blocked && slices.ContainsFunc(Pending(u), isSubagents)
}

// Waits reports whether the request can be answered, and nothing shows that it has been.
func (r Request) Waits(permissions harness.Permissions) bool {
	return r.Route != harness.NoRoute && r.IsOpen() && !r.IsOver(permissions.Recorded(r.Transcript))
}

// CloseOver closes the requests that their transcripts show to be over. No hook tells of a
// call that was denied at the terminal.
func CloseOver(u unit.Unit, permissions harness.Permissions) {
	for _, r := range Pending(u) {
		if r.Record != "" && r.IsOver(permissions.Recorded(r.Transcript)) {
			r.Close(harness.NoRuling)
		}
	}
}

// IsKnownClosed reports whether the harness's own files show that the dialog has gone. The end of
// a hook does not show that by itself, since a hook may be killed.
func (r Request) IsKnownClosed(permissions harness.Permissions, account harness.Account) bool {
	if r.Record != "" && r.IsOver(permissions.Recorded(r.Transcript)) {
		return true
	}
	if r.IsOpen() || permissions.IsAsking == nil {
		return false
	}
	isAsking, isKnown := permissions.IsAsking(account, r.Process)
	return isKnown && !isAsking
}

// IsOver reports whether the request's own call is among these, and no longer waits.
func (r Request) IsOver(calls []harness.RecordedCall) bool {
	return slices.ContainsFunc(calls, func(c harness.RecordedCall) bool { return c.Record == r.Record && c.IsOver })
}

// Present publishes a request, and gives the input that blocks its unit there. If the unit is
// there already, that is the zero Input.
func (r Request) Present(tx *hub.Tx, u unit.Unit) (unit.Input, error) {
	shown, err := Of(tx, []unit.Unit{u})
	if err != nil || shown[u.ID].ID == r.ID() {
		return unit.Input{}, err
	}
	return unit.Input{Trigger: unit.DialogOpened, Text: Summary(r.Question()), IsAnother: true}, r.publish(tx)
}
