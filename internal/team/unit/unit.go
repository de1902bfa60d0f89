// Package unit is the register of everything that has a handle: owners, agent sessions
// and jobs. It owns the tables unit and session.
//
// Start with Unit, here, and then Step, in step.go, which holds every change of state.
package unit

import (
	"strconv"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/mux"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/event"
)

// ID names a unit for good, whatever its handle. Zero is no unit.
type ID int64

// idPrefix holds a character that no handle can.
const idPrefix = "u:"

func (id ID) String() string { return idPrefix + strconv.FormatInt(int64(id), 10) }

// MarshalText writes the id as it is typed.
func (id ID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// Kind is what stands behind a handle.
type Kind string

const (
	// Owner is a person's mailbox.
	Owner Kind = "owner"
	// Session is an agent's conversation.
	Session Kind = "session"
	// Script is a job, which keeps its handle between runs.
	Script Kind = "script"
	// OneShot is a headless child. It has no mailbox, takes no nudges and starts no children.
	OneShot Kind = "cold"
	// Shell is the return address, user@host, of a caller that is no unit.
	Shell Kind = "shell"
)

// MaxChildren is how many live children a parent may have.
const MaxChildren = 32

// Unit is anything with a handle.
type Unit struct {
	ID     ID
	Handle string
	Kind   Kind
	// Parent spawned or dispatched it.
	Parent ID
	// Inside is the child in whose shell this session was started, if it is a nested CLI.
	Inside ID
	// Claimant, for an owner, is the root session that is woken for its mail.
	Claimant ID
	// Incarnation counts its starts, from 1.
	Incarnation int

	Harness string
	// Session is the harness's current id for the conversation.
	Session string
	// Attended is set when a person can type into it.
	Attended bool
	// Hooked is set once its hooks have fired, so that they can prove a wake-up.
	Hooked bool
	// IntroSent is set once the model has been told who it is. A new context clears it.
	IntroSent bool
	// LastUserPrompt is what package decision keeps of the last prompt, if that may decide something.
	LastUserPrompt string

	Dir string
	// Repository held Dir when the unit was last enrolled.
	Repository git.Identity
	Worktree   git.Worktree
	Pane       mux.Pane
	// Process is the harness's process.
	Process proc.ID
	// Runner is the `parley run` process of a script's current run.
	Runner proc.ID
	// Channel is the harness's own way to wake it.
	Channel string

	// WakeAt is when next to try waking it for mail that it has not been shown, or zero.
	WakeAt hub.Time
	// Thread is the thread of its brief.
	Thread string
	// OwesReport is set from a message of its parent's until it answers.
	OwesReport bool
	// Interrupted is set from when parley stops a turn of its until the next prompt, or a turn's own end.
	Interrupted bool
	// Notice is the id of the message that told its parent of its present state, or zero. For a
	// script, it told the owners of a failed run, and no run has succeeded since.
	Notice int64

	// Pending is the operation that has begun on it and not finished.
	Pending Operation
	// Operator is the process that is carrying out Pending.
	Operator proc.ID

	life life
	// folded is Handle without its letter case.
	folded string
	// numbered is the folded handle that parley made up for it, if any.
	numbered string
}

// Operation is work on a unit that takes several steps. It is stored before the first,
// so that it can be finished or undone if its process is killed.
type Operation string

// The operations.
const (
	NoOperation Operation = ""
	Spawning    Operation = "spawn"
	Resuming    Operation = "resume"
	Closing     Operation = "close"
	// Reaping lasts from a child's last hook until the supervisor has read its exit
	// status from its pane. It has no Operator.
	Reaping Operation = "reap"
)

// StartsProgram reports whether the operation is a spawn or a resume.
func (o Operation) StartsProgram() bool { return o == Spawning || o == Resuming }

// Begin records that this process is starting an operation on u.
func (u *Unit) Begin(operation Operation) {
	u.Pending = operation
	u.Operator = proc.Self()
}

// RequireOperator fails unless the operation in progress is this process's.
func (u Unit) RequireOperator() error {
	if u.Operator != proc.Self() {
		return fault.New(fault.Conflict, "%s was closed while it was being started", u.Handle)
	}
	return nil
}

// Finish records that no operation is in progress.
func (u *Unit) Finish() {
	u.Pending = NoOperation
	u.Operator = ""
}

// FinishLaunch is Finish for a start whose program has run. That may have quit already.
func (u *Unit) FinishLaunch() {
	u.Finish()
	if u.Recorded() == Exited && u.IsChild() {
		u.Pending = Reaping
	}
}

// IsRoot reports whether u is an agent session that no other unit started.
func (u Unit) IsRoot() bool { return u.Kind == Session && u.Parent == 0 && u.Inside == 0 }

// IsChild reports whether u was spawned or dispatched.
func (u Unit) IsChild() bool { return u.Parent != 0 }

// IsWatched reports whether u is a child whose parent has to be told of its end. Unless a one-shot
// unit runs in the background, and so owes a report, its parent is waiting for it.
func (u Unit) IsWatched() bool {
	return u.IsChild() && (u.Kind == Session || u.Kind == OneShot && u.OwesReport)
}

// MainProcess is the process whose end is the end of u, or of a script's current run.
func (u Unit) MainProcess() proc.ID {
	if u.Kind == Script {
		return u.Runner
	}
	return u.Process
}

// Liveness says whether u's main process still runs.
func (u Unit) Liveness() proc.Liveness { return u.MainProcess().Liveness() }

// HasUnknownLiveness reports whether u has a process of which nothing can be proved from here.
func (u Unit) HasUnknownLiveness() bool { return u.MainProcess() != "" && u.Liveness() == proc.Unknown }

// Elsewhere reports whether u runs, or last ran, on another machine.
func (u Unit) Elsewhere() bool {
	if u.MainProcess() == "" {
		return u.Operator.Elsewhere()
	}
	return u.MainProcess().Elsewhere()
}

// ForgetSession detaches a script from the agent session that it was running.
func (u *Unit) ForgetSession() {
	u.Harness = ""
	u.Session = ""
	u.Process = ""
	u.Channel = ""
	u.Pane = mux.Pane{}
	u.Attended = false
	u.Hooked = false
	u.WakeAt = 0
}

// Author is u as the author of an event that parley writes about it.
func (u Unit) Author() event.Author {
	pid := u.Process.PID()
	if pid == 0 {
		pid = proc.Self().PID()
	}
	return event.Author{
		Unit:        int64(u.ID),
		Repository:  u.Repository,
		Agent:       u.Handle,
		Incarnation: max(u.Incarnation, 1),
		PID:         pid,
		Terminal:    u.ID.String(),
	}
}

// Handles lists the units' handles.
func Handles(units []Unit) []string {
	handles := make([]string, len(units))
	for i, u := range units {
		handles[i] = u.Handle
	}
	return handles
}
