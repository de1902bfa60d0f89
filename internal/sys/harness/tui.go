package harness

import (
	"time"

	"github.com/parley/parley/internal/sys/screen"
)

// TUI is a harness's interactive program.
type TUI struct {
	// Start returns the command line. If that leaves out the prompt, the caller has to type it.
	Start func(Launch) []string
	// Extra are the arguments that the user's settings add.
	Extra []string
	// Sandboxed is set when the command line carries Launch.Writable.
	Sandboxed bool
	// Restrict, if set, returns the arguments that limit the program to a role's tools.
	Restrict func(allowed, denied []string) []string
	// RequireServer, if set, refuses a restricted session that could not reach parley's
	// MCP server.
	RequireServer func() error
	// Read says what a screen shows the program doing.
	Read func(screen.Screen) ScreenState
	// PasteDelay is how long the program needs between drawing a paste and receiving Enter.
	PasteDelay time.Duration
	// TurnEndDelay is how long after a turn's last hook the program may still drop a prompt.
	TurnEndDelay time.Duration
	// Interruption is how a turn is stopped.
	Interruption Interruption
	// Reset is the command that starts a new context.
	Reset string
}

// Launch is one start of an interactive program.
type Launch struct {
	Tuning
	Resume   string   // the id of a session to resume
	Prompt   string   // the first prompt
	Writable []string // directories outside the workspace that the program needs to write
	HubDir   string   // empty for a hub on a server
	Session
}

// Activity is what a screen shows a program doing.
type Activity int

// Keys go only into a program that is Ready.
const (
	Unrecognised Activity = iota // parley does not know the screen
	Ready                        // the input box waits for a prompt
	Working                      // a turn is running
	Dialog                       // a question waits for a person
)

func (a Activity) String() string {
	switch a {
	case Ready:
		return "ready"
	case Working:
		return "working"
	case Dialog:
		return "dialog"
	default:
		return "unrecognised"
	}
}

// ScreenState is what a harness makes of a screen.
type ScreenState struct {
	Activity Activity
	// Input is what has been typed into the input box, or what a dialog asks.
	Input string
	// Progress is the text that shows the program Working. Real progress keeps changing;
	// text that only resembles it does not.
	Progress string
	// Conversation is the text above the input box, or all of it if there is none.
	Conversation string
	// AsksForEscape is set while a turn shows that a second Escape will stop it.
	AsksForEscape bool
	// IsInserting is set when the input box shows that it is in vim's insert mode.
	IsInserting bool
	// HasCommands is set when shell commands run on with no turn.
	HasCommands bool
	// Fresh is set when the screen shows a conversation with no turns.
	Fresh bool
	// Limit is set when the status row or a dialog, and never the conversation, shows one.
	Limit Limit
}
