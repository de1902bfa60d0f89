package unit

import "github.com/parley/parley/internal/sys/hub"

// Trigger is something that happens to a unit. Below, "it" is that unit.
type Trigger string

const (
	// Registered means that it took a handle, and nothing is known of what it is doing.
	Registered Trigger = "registered"
	// Launched means that its program, or a new session in that program, is starting.
	Launched Trigger = "launched"
	// LaunchFailed means that its program could not be started, and the caller has been told.
	LaunchFailed Trigger = "launch failed"
	// SessionOpened means that its harness has a session that waits for a prompt.
	SessionOpened Trigger = "session opened"
	// Compacted means that its context was summarised. That may happen in mid-turn, so it
	// changes nothing.
	Compacted Trigger = "compacted"
	// RunBegan means that a script's run, or a one-shot unit's call, has begun.
	RunBegan Trigger = "run began"
	// TurnBegan means that a turn has begun, or goes on after a dialog or a tool call.
	TurnBegan Trigger = "turn began"
	// DialogOpened means that a dialog waits for a person.
	DialogOpened Trigger = "dialog opened"
	// TurnEnded means that the Stop hook has fired, and parley let the turn end.
	TurnEnded Trigger = "turn ended"
	// SeenIdle means that its screen, or a hook other than Stop, shows that no turn is running.
	SeenIdle Trigger = "seen idle"
	// LimitHit means that a rate or usage limit has ended its turn.
	LimitHit Trigger = "limit hit"
	// LimitRetried means that its harness is retrying a request that a limit refused, or that it
	// has taken a prompt while limited.
	LimitRetried Trigger = "limit retried"
	// WorkEnded means that a paused unit has nothing left to wait for.
	WorkEnded Trigger = "work ended"
	// LostTrack means that nothing shows what it is doing any more.
	LostTrack Trigger = "lost track"
	// SessionEnded means that its harness has announced that it is quitting.
	SessionEnded Trigger = "session ended"
	// ProcessEnded means that its main process is gone.
	ProcessEnded Trigger = "process ended"
	// Closed means that someone has closed it.
	Closed Trigger = "closed"
	// Pruned means that it is to be forgotten.
	Pruned Trigger = "pruned"
)

// Input is a trigger with its details. The zero Input changes nothing.
type Input struct {
	Trigger Trigger
	At      hub.Time
	// Text is what the dialog asks, the last message of the turn, or what a script's run was.
	Text string
	// IsAnother is set at DialogOpened if this is known not to be a dialog that the unit is already at.
	IsAnother bool
	// BackgroundTasks is how many tasks are still running at TurnEnded.
	BackgroundTasks int
	// ExitStatus is the status at ProcessEnded, or NoStatus.
	ExitStatus int
	// ResetsAt is when the limit ends at LimitHit and LimitRetried, if the harness said.
	ResetsAt hub.Time
}

// Effect is something that has to be done because of a change of state.
type Effect string

// The effects. A notice is mail to the unit's parent, and the rest are events in the log.
const (
	WithdrawNotice Effect = "withdraw notice"
	NoticeBlocked  Effect = "notice: blocked"
	NoticeLimited  Effect = "notice: limited"
	NoticeQuiet    Effect = "notice: quiet"
	NoticeExited   Effect = "notice: exited"
	// NoticeJobFailed goes to the owners.
	NoticeJobFailed Effect = "notice: job failed"

	LogEnrolled       Effect = "event: enrolled"
	LogAwaitingInput  Effect = "event: awaiting input"
	LogInputRescinded Effect = "event: input rescinded"
	LogUnenrolled     Effect = "event: unenrolled"
)

// Step gives the unit as it is after an input, and what has to be done about the change.
// It is the only place where a unit's state changes, and it reads and writes nothing.
// Package lifecycle stores the result and carries out the effects.
//
// When a worker crashes, the supervisor sees that its process is gone, and gives
// ProcessEnded with the status from its pane. The unit becomes Exited, as ExitCrashed, and
// releases its handle. Its parent gets a notice. Its mail, its worktree and its pane stay,
// and status lists it until someone closes or resumes it.
func Step(u Unit, in Input) (Unit, []Effect) {
	next := transition(u, in)
	if left(Limited, u, next) { // Any mail that was held back is due now.
		next.WakeAt = min(next.WakeAt, in.At)
	}
	return next, append(events(u, next, in), notices(u, next, in)...)
}

func transition(u Unit, in Input) Unit {
	// These apply in any state. The first four bring back a unit that has exited.
	switch in.Trigger {
	case Registered:
		return u.holdingHandle().withState(Unknown, in.At)
	case Launched:
		return u.holdingHandle().withState(Starting, in.At)
	case SessionOpened:
		return u.holdingHandle().withState(Idle, in.At)
	case RunBegan:
		return u.holdingHandle().withState(Busy, in.At)
	case ProcessEnded:
		return processEnded(u, in)
	case Closed:
		return closed(u, in.At)
	case Pruned:
		return forgotten(u, in.At)
	}

	// For a unit that has exited, any other trigger is out of date.
	if u.life.state == Exited {
		return u
	}
	switch in.Trigger {
	case TurnBegan:
		return u.withState(Busy, in.At)
	case DialogOpened:
		return dialogOpened(u, in)
	case TurnEnded:
		u.Interrupted = false
		return turnEnded(u, in)
	case SeenIdle:
		return seenIdle(u, in)
	case LimitHit, LimitRetried:
		return limited(u, in)
	case WorkEnded:
		return workEnded(u, in.At)
	case LostTrack:
		return u.withState(Unknown, in.At)
	case LaunchFailed:
		return exited(u, Exit{Reason: ExitCrashed, Status: NoStatus}, in.At)
	case SessionEnded:
		return sessionEnded(u, in.At)
	}
	return u
}

// withState returns u in a state. If that is a change, the details of the old state are dropped.
func (u Unit) withState(state State, at hub.Time) Unit {
	if u.life.state != state {
		u.life = life{state: state, since: at, handle: u.life.handle}
	}
	return u
}

func (u Unit) holdingHandle() Unit {
	u.life.handle = held
	if u.Pending == Reaping {
		u.Finish()
	}
	return u
}

func (u Unit) releasingHandle() Unit {
	if u.life.handle == held {
		u.life.handle = released
	}
	u.WakeAt = 0
	return u
}

func dialogOpened(u Unit, in Input) Unit {
	if u.life.state == Blocked && !in.IsAnother {
		return u
	}
	u.life = life{state: Blocked, since: in.At, handle: u.life.handle, detail: in.Text}
	return u
}

// meetsDialog reports whether a change brings a unit to a dialog, even from another.
func meetsDialog(before, after Unit, in Input) bool {
	return entered(Blocked, before, after) || after.life.state == Blocked && in.IsAnother
}

func turnEnded(u Unit, in Input) Unit {
	tookATurn := u.life.state != Starting && u.life.state != Idle
	// Without hooks, parley cannot tell a turn's end from a redraw.
	if !u.OwesReport || !u.Hooked || !tookATurn {
		return u.withState(Idle, in.At)
	}
	u.life = life{state: Paused, since: in.At, handle: u.life.handle, detail: in.Text, backgroundTasks: in.BackgroundTasks}
	return u
}

func seenIdle(u Unit, in Input) Unit {
	if u.Interrupted { // It did not go quiet, and still owes its report.
		return u.withState(Idle, in.At)
	}
	isKnownToBeAtPrompt := u.life.state == Paused || u.life.state == Limited && !u.IsRetrying()
	if isKnownToBeAtPrompt {
		return u
	}
	return turnEnded(u, in)
}

func workEnded(u Unit, at hub.Time) Unit {
	if u.life.state != Paused {
		return u
	}
	u.OwesReport = false // Its parent is told once.
	return u.withState(Idle, at)
}

func sessionEnded(u Unit, at hub.Time) Unit {
	u = exited(u, Exit{Reason: ExitFinished, Status: NoStatus}, at)
	if u.IsChild() && !u.Pane.IsZero() && u.Pending == NoOperation {
		u.Pending = Reaping
	}
	return u
}

func processEnded(u Unit, in Input) Unit {
	wasAnnounced := u.Pending == Reaping
	if u.life.state == Exited && !wasAnnounced {
		return u
	}
	// A harness also announces its end when its pane is killed, so with no status that
	// counts only if its work was done.
	quitNormally := in.ExitStatus == 0 || in.ExitStatus == NoStatus && wasAnnounced && !u.OwesReport
	exit := Exit{Reason: ExitCrashed, Status: in.ExitStatus}
	if quitNormally {
		exit.Reason = ExitFinished
	}
	if wasAnnounced {
		u.Finish()
	}
	return exited(u, exit, in.At)
}

func exited(u Unit, exit Exit, at hub.Time) Unit {
	if u.Pending == Closing { // The close is what ended it.
		exit.Reason = ExitClosed
	}
	u = u.withState(Exited, at)
	u.life.exit = exit
	if u.Kind == Script { // It keeps its handle for its next run.
		return u
	}
	return u.releasingHandle()
}

func closed(u Unit, at hub.Time) Unit {
	exit := Exit{Reason: ExitClosed, Status: NoStatus}
	if u.life.state == Exited {
		exit.Status = u.life.exit.Status
	}
	return exited(u, exit, at).releasingHandle()
}

func forgotten(u Unit, at hub.Time) Unit {
	if u.life.state != Exited {
		u = closed(u, at)
	}
	u.life.handle = pruned
	u.Finish()
	return u
}

// events are the entries in the log for a change.
func events(before, after Unit, in Input) []Effect {
	var effects []Effect
	if !before.isEnrolled() && after.isEnrolled() {
		effects = append(effects, LogEnrolled)
	}
	if meetsDialog(before, after, in) {
		effects = append(effects, LogAwaitingInput)
	}
	if left(Blocked, before, after) {
		effects = append(effects, LogInputRescinded)
	}
	if before.isEnrolled() && !after.isEnrolled() {
		effects = append(effects, LogUnenrolled)
	}
	return effects
}

// notices are what a child's parent is told of a change, or is no longer to be told.
func notices(before, after Unit, in Input) []Effect {
	if after.Kind == Script {
		return jobNotices(before, after)
	}
	if !after.IsWatched() {
		return nil
	}
	var effects []Effect
	// The exit status can show that an end which was announced was a crash after all.
	turnsOutACrash := before.life.exit.Reason == ExitFinished && after.life.exit.Reason == ExitCrashed
	isOutdated := before.life.state != after.life.state || turnsOutACrash || meetsDialog(before, after, in)
	if before.Notice != 0 && isOutdated {
		effects = append(effects, WithdrawNotice)
	}
	switch {
	case meetsDialog(before, after, in):
		effects = append(effects, NoticeBlocked)
	case entered(Limited, before, after):
		effects = append(effects, NoticeLimited)
	case turnsOutACrash:
		effects = append(effects, NoticeExited)
	case entered(Exited, before, after) && after.life.exit.Reason != ExitClosed && in.Trigger != LaunchFailed:
		effects = append(effects, NoticeExited)
	case in.Trigger == WorkEnded && left(Paused, before, after) && before.OwesReport:
		effects = append(effects, NoticeQuiet)
	}
	return effects
}

// jobNotices tell the owners of a failed run once, until a run succeeds or the job is closed.
func jobNotices(before, after Unit) []Effect {
	isTold := before.Notice != 0
	isOver := after.life.exit.Reason == ExitFinished || after.life.exit.Reason == ExitClosed
	switch {
	case isTold && isOver:
		return []Effect{WithdrawNotice}
	case !isTold && entered(Exited, before, after) && after.HasFailedRun():
		return []Effect{NoticeJobFailed}
	}
	return nil
}

func (u Unit) isEnrolled() bool { return u.HoldsHandle() && u.Kind != Owner && u.Kind != Shell }

func entered(state State, before, after Unit) bool {
	return before.life.state != state && after.life.state == state
}

func left(state State, before, after Unit) bool {
	return before.life.state == state && after.life.state != state
}
