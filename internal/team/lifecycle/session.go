package lifecycle

import (
	"slices"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/mux"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/unit"
)

// Session is a harness's session, as one of its hooks describes it.
type Session struct {
	harness.Call
	Harness string
	// UnitName is PARLEY_UNIT in the hook's environment.
	UnitName string
	Process  proc.ID
	Pane     mux.Pane
}

// StartSession gives a session its unit, and stores that. The unit is, in this order: the
// one whose process has switched to this session, the one that had the session before, the
// one that parley started the program for, or a new one.
func StartSession(tx *hub.Tx, s Session) (unit.Unit, error) {
	u, err := s.findUnit(tx)
	if err != nil {
		return unit.Unit{}, err
	}
	// A unit that parley launched has its process and its pane before its first hook.
	launched := u.Kind == unit.Session && u.Live() && !u.Hooked
	moved := !launched && u.Session != "" && !u.Process.Same(s.Process)

	if launched || u.Session != s.Session || s.Cause != harness.Fresh {
		u.IntroSent = false
	}
	isNewProcess := u.ID == 0 || moved
	if u.ID == 0 {
		u = unit.Unit{Kind: unit.Session, IntroSent: true, Incarnation: 1}
	}
	if isNewProcess && u.Kind == unit.Session && !u.IsChild() {
		u.Inside, err = s.enclosingChild(tx)
		if err != nil {
			return unit.Unit{}, err
		}
	}
	if moved && u.Kind == unit.Session {
		u.Incarnation++
	}
	if moved || !s.Pane.IsZero() {
		u.Pane = s.Pane
	}
	s.describe(&u)

	if err := Reenrol(tx, &u, s.trigger(u, launched)); err != nil {
		return unit.Unit{}, err
	}
	return u, nil
}

// describe copies to u what the hook says of the session.
func (s Session) describe(u *unit.Unit) {
	if u.Dir == "" || s.Cause == harness.Resume {
		u.Dir = s.Dir
	}
	if u.Session != s.Session {
		u.LastUserPrompt = "" // It was said in another conversation.
	}
	u.Harness = s.Harness
	u.Session = s.Session
	u.Process = s.Process
	u.Attended = s.Attended
	u.Channel = s.Channel
	u.Hooked = true
}

func (s Session) trigger(u unit.Unit, launched bool) unit.Trigger {
	switch {
	case launched && u.Recorded() != unit.Unknown: // Its first prompt is on its way.
		return unit.Launched
	case s.Cause == harness.Compact && u.Live():
		return unit.Compacted
	}
	return unit.SessionOpened
}

// enclosingChild is the child in whose shell the session was started, or zero.
func (s Session) enclosingChild(tx *hub.Tx) (unit.ID, error) {
	named, err := s.namedUnit(tx)
	if err != nil || !named.IsChild() {
		return 0, err
	}
	return named.ID, nil
}

func (s Session) findUnit(tx *hub.Tx) (unit.Unit, error) {
	earlier, err := unit.BySession(tx, s.Harness, s.Session)
	if err != nil {
		return unit.Unit{}, err
	}
	if earlier.Live() && earlier.Process.Same(s.Process) {
		return earlier, nil
	}
	switched, err := s.unitOfProcess(tx, earlier)
	if err != nil || switched.ID != 0 {
		return switched, err
	}
	// An old conversation of a unit that now runs in another process is not that unit.
	hasMovedOn := earlier.Session != s.Session && earlier.Process != "" && earlier.Live() && earlier.Process.Liveness() != proc.Gone
	if earlier.ID != 0 && !hasMovedOn {
		return earlier, nil
	}
	named, err := s.namedUnit(tx)
	if err != nil || !s.wasStartedFor(named) {
		return unit.Unit{}, err
	}
	return named, nil
}

// unitOfProcess finds the unit whose program goes on under this session id, as after
// /clear, /branch, /resume or a compaction. It gives the zero Unit if there is none.
// earlier is the unit that has had this session id before, if any.
func (s Session) unitOfProcess(tx *hub.Tx, earlier unit.Unit) (unit.Unit, error) {
	mayBeSwitch := s.Cause != harness.Fresh || s.SoleSession
	if s.Shared || !mayBeSwitch {
		return unit.Unit{}, nil
	}
	units, err := unit.InProcess(tx, s.Process)
	if err != nil {
		return unit.Unit{}, err
	}
	units = slices.DeleteFunc(units, func(u unit.Unit) bool { return u.Harness != s.Harness })
	for _, u := range units {
		if u.Recorded() == unit.Starting { // Its hook has announced the switch.
			return u, nil
		}
	}
	// With no switch announced, a conversation that is resumed brings back its own unit.
	if s.Cause == harness.Resume && earlier.ID != 0 && !s.SoleSession {
		return unit.Unit{}, nil
	}
	return unit.Newest(units), nil
}

// namedUnit is the unit in PARLEY_UNIT, or the zero Unit.
func (s Session) namedUnit(tx *hub.Tx) (unit.Unit, error) {
	if s.Shared || s.UnitName == "" {
		return unit.Unit{}, nil
	}
	return unit.Lookup(tx, s.UnitName)
}

// wasStartedFor reports whether s is the session that u is waiting for, and not a nested
// CLI that only inherited PARLEY_UNIT.
func (s Session) wasStartedFor(u unit.Unit) bool {
	if !u.Live() {
		return false
	}
	if u.Kind == unit.Script {
		return u.Session == "" || u.Process.Liveness() == proc.Gone
	}
	return u.Kind == unit.Session && u.Harness == s.Harness && !u.Hooked
}

// EndSession detaches u from a session that has ended, and gives the input for the caller to
// apply. That is the end of u only if its program is quitting.
func EndSession(u *unit.Unit, call harness.Call) unit.Input {
	trigger := unit.SessionEnded
	switch {
	case u.IsChild() && call.Launcher != "":
		// The launcher may start the harness again. The unit lives as long as the launcher,
		// and the next session is its own.
		u.Process = call.Launcher
		u.Hooked = false
		trigger = unit.Launched
	case call.Cause != harness.Fresh: // The program is switching to another session.
		trigger = unit.Launched
	case u.Kind == unit.Script && u.Runner != "": // The run goes on.
		u.ForgetSession()
		trigger = unit.TurnBegan
	case u.Kind == unit.Script:
		u.ForgetSession()
		trigger = unit.LostTrack
	}
	return unit.Input{Trigger: trigger}
}
