package harness

import (
	"github.com/parley/parley/internal/sys/proc"
)

// Hooks is a harness's side of `parley hook`.
type Hooks struct {
	// Events are the hooks that parley installs.
	Events []Event
	// Parse reads an event's payload, and the hook's environment if need be.
	Parse func(event Event, payload []byte) (Call, error)
	// Output returns what a hook prints to put text before the model, as a value to
	// encode as JSON. At Stop, that also makes the turn go on.
	Output func(event Event, text string) any
	// ReadPrompt, if set, finds the prompt that began a turn in the harness's transcript.
	ReadPrompt PromptReader
	// Escapes are the characters that the harness rewrites in the text that a hook adds to a
	// prompt or to a tool's result.
	Escapes string
	// StartsAtFirstPrompt is set when no hook announces a new session or context until its first prompt.
	StartsAtFirstPrompt bool
}

// Event is one of a harness's hooks.
type Event struct {
	Name   string // the harness's name for it
	Moment Moment
}

// Moment is a point in a session's life, in words that all harnesses share.
type Moment int

// A hook can add text to the model's context at Prompt, Tool and Stop.
const (
	Ignored              Moment = iota // nothing that parley acts on
	Start                              // a session begins, or its context does
	Prompt                             // a turn begins
	PromptWithoutContext               // a turn begins, but the hook cannot add text to it
	Tool                               // a tool call has ended
	Unblocked                          // a dialog has been answered, or a limit has lifted
	Blocked                            // a dialog waits for a person
	Stop                               // the turn is about to end, and the hook can make it go on
	Idle                               // the turn has ended, and the hook cannot make it go on
	Retrying                           // a limit holds up the turn, and the harness will try again
	Counted                            // the model has finished a message, whose usage is in no transcript
	End                                // the session is over
	Permit                             // the harness asks about a pre-approved command, and Output allows it
	Deny                               // a subagent is about to change its session's identity, and Output forbids it
)

// Cause is why a session started or ended.
type Cause int

// At End, every cause but Fresh means that the program goes on. At Start, Reset and Resume
// may also come from a program that was launched to fork or resume a conversation.
const (
	Fresh   Cause = iota // the program was started, or is quitting
	Reset                // the context was cleared or forked, under a new session id
	Resume               // the program switches to another conversation
	Compact              // the context was summarised
)

// Call is what a harness passes to one run of a hook.
type Call struct {
	Moment  Moment // the event's, unless the payload says otherwise
	Cause   Cause  // why the session id starts, ends or may have changed
	Session string
	Dir     string
	// Text is the prompt at Prompt, what the dialog asks at Blocked, and the
	// model's last message at Stop and Idle.
	Text string
	// Permission is what the dialog asks to do at Blocked, if it is about a tool call.
	Permission Permission
	// Ended is the call that is over at Tool and Unblocked, if the harness says which.
	Ended EndedCall
	// Turn names the turn that is running, in a harness whose prompt hook also fires for a
	// prompt that is typed ahead.
	Turn string
	// Record locates the prompt in the harness's transcript, for Hooks.TypedPrompt.
	Record string
	// Transcript is the session's own, for Harness.Ledger.
	Transcript string
	// Limit is what has ended the turn at Idle, if a limit has, or what holds it up at Retrying.
	Limit Limit
	// Message is the one that was finished, at Counted.
	Message Message
	// Attended is set when a person can type into the session.
	Attended bool
	// BackgroundTasks is how many of the session's tasks go on after the turn, at Stop.
	// The harness begins another turn when one of them ends.
	BackgroundTasks int
	// Subagent is set when the hook fired for one of the session's subagents,
	// whose context is not the session's.
	Subagent bool
	// Shared is set when the hook's parent process and environment serve
	// several sessions, and so say nothing about this one.
	Shared bool
	// SoleSession is set when the process shows one session at a time and announces no switch.
	// Another session id in that process is then the same unit, whatever the Cause.
	SoleSession bool
	// Launcher is set at End when the harness's launcher may start it again.
	Launcher proc.ID
	// Channel is where the session can be woken without keystrokes. It is
	// stored in the hub, so it holds no secret. After the session's first hook, empty
	// means that it has not changed.
	Channel string
}
