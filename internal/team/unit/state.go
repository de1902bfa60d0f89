package unit

import (
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/proc"
)

// State is what a unit is doing.
type State string

const (
	// Starting means that its program or its session is starting, and has taken no prompt yet.
	Starting State = "starting"
	// Idle means that it waits for a prompt, and can be woken.
	Idle State = "idle"
	// Busy means that it is in a turn or, for a script, in a run.
	Busy State = "busy"
	// Paused means that its turn has ended while it owes a report, and that its work may
	// go on: it may wait for a background task or a child, or another Stop hook may continue
	// the turn. It can be woken as an idle unit can. Users see it as Busy.
	Paused State = "paused"
	// Blocked means that it is at a dialog, which a person must answer.
	Blocked State = "blocked"
	// Limited means that a rate or usage limit has ended its turn, or holds it up. It is woken
	// when the limit ends, and not for mail.
	Limited State = "limited"
	// Exited means that it has ended. Unit.Exit says how.
	Exited State = "exited"
	// Unknown means that neither hooks nor its screen say. It is never taken for Idle.
	Unknown State = "unknown"
)

// Public is the state as users see it.
func (s State) Public() State {
	if s == Paused {
		return Busy
	}
	return s
}

// AtPrompt reports whether no turn is running, so that a wake-up would start one.
func (s State) AtPrompt() bool { return s == Idle || s == Paused }

// ExitReason is how a unit ended.
type ExitReason string

const (
	// ExitClosed means that someone closed it.
	ExitClosed ExitReason = "closed"
	// ExitFinished means that its harness announced the end, or that it exited with status 0.
	ExitFinished ExitReason = "finished"
	// ExitCrashed means that it ended in any other way, such as a failure, a kill or a reboot.
	ExitCrashed ExitReason = "crashed"
)

// NoStatus stands for an exit status that is not known.
const NoStatus = -1

// Exit is how a unit ended.
type Exit struct {
	Reason ExitReason
	// Status is the exit status as a shell would give it, or NoStatus.
	Status int
}

// handleStatus is a unit's claim to its handle.
type handleStatus string

const (
	// held means that no other unit may take the handle.
	held handleStatus = "held"
	// released means that the unit answers to the handle until another unit takes it.
	released handleStatus = "released"
	// pruned means that the unit is no longer listed or addressed.
	pruned handleStatus = "pruned"
)

// life is the part of a unit that only Step changes.
type life struct {
	state  State
	since  hub.Time
	handle handleStatus
	exit   Exit // while Exited
	// detail is what the dialog asks while Blocked, and the turn's last message while Paused.
	detail string
	// backgroundTasks is how many tasks were running when it Paused.
	backgroundTasks int
	limit           limit // while Limited
}

// Recorded is the state that the hub holds. Most callers want State.
func (u Unit) Recorded() State { return u.life.state }

// State is the recorded state, or Exited if the unit's process is known to have ended since.
func (u Unit) State() State {
	if u.Liveness() == proc.Gone {
		return Exited
	}
	return u.life.state
}

// Since is when the recorded state began.
func (u Unit) Since() hub.Time { return u.life.since }

// Exit says how a unit ended. It is zero unless the recorded state is Exited.
func (u Unit) Exit() Exit { return u.life.exit }

// Dialog is what a blocked unit's dialog asks.
func (u Unit) Dialog() string {
	if u.life.state != Blocked {
		return ""
	}
	return u.life.detail
}

// LastMessage is what a paused unit's model said last.
func (u Unit) LastMessage() string {
	if u.life.state != Paused {
		return ""
	}
	return u.life.detail
}

// BackgroundTasks is how many tasks a paused unit is waiting for.
func (u Unit) BackgroundTasks() int { return u.life.backgroundTasks }

// HoldsHandle reports whether the hub has u as the holder of its handle.
func (u Unit) HoldsHandle() bool { return u.life.handle == held }

// Live reports whether u has a claim to its handle. A script has one between its runs too.
func (u Unit) Live() bool {
	return u.HoldsHandle() && (u.Kind == Script || u.State() != Exited)
}

// HasFailedRun reports whether u is a script whose last run has ended, and not with status 0.
func (u Unit) HasFailedRun() bool { return u.Kind == Script && u.life.exit.Reason == ExitCrashed }

// NeedsClosing reports whether u is a child that has ended and that someone should still
// look at: it crashed, it left a worktree, or its close did not finish.
func (u Unit) NeedsClosing() bool {
	if !u.IsChild() || u.Live() || u.life.handle == pruned {
		return false
	}
	switch u.life.exit.Reason {
	case ExitClosed:
		return u.Pending == Closing
	case ExitFinished:
		return !u.Worktree.IsZero()
	}
	return true
}
