package harness

import (
	"time"

	"github.com/parley/parley/internal/sys/screen"
)

// TUI is a harness's interactive program.
type TUI struct {
	// Start gives its command line. A prompt that it leaves out has to be typed.
	Start func(Launch) []string
	// Extra is what the user's settings add to that.
	Extra []string
	// Sandboxed is set when the command line carries Launch.Writable.
	Sandboxed bool
	// ReadOnly are the arguments that keep it from writing, if any do.
	ReadOnly []string
	// Restrict gives those that hold it to a role's tools, if any can.
	Restrict func(allowed, denied []string) []string
	// RequireServer, if set, refuses a restricted session that could not reach parley's
	// MCP server.
	RequireServer func() error
	Read          func(screen.Screen) ScreenState
	// Gap is how long it needs between drawing a paste and Enter.
	Gap time.Duration
	// Rest is how long after a turn's last hook it may still drop a prompt.
	Rest time.Duration
	// Reset is the command that starts a new context.
	Reset string
}

// Launch is one start of an interactive program.
type Launch struct {
	Tuning
	Resume   string   // a session to take up
	Prompt   string   // its first
	Writable []string // directories outside the workspace that it needs to write
	ReadOnly bool     // Args end in TUI.ReadOnly, for a role
	HubDir   string   // empty for a hub on a server
	Session
}

// resumeOrPrompt is for a program that cannot be given both: it would drop the
// prompt, or send it before the conversation has loaded.
func (l Launch) resumeOrPrompt(resumeFlag, promptFlag string) []string {
	if l.Resume != "" {
		return option(resumeFlag, l.Resume)
	}
	return option(promptFlag, l.Prompt)
}

// Activity is what a screen shows a program doing.
type Activity int

// Keys go only into a program that is Ready.
const (
	Unrecognised Activity = iota
	Ready
	Working
	Dialog
)

func (a Activity) String() string {
	return [...]string{"unrecognised", "ready", "working", "dialog"}[a]
}

// ScreenState is what a harness makes of a screen.
type ScreenState struct {
	Activity Activity
	// Input is what has been typed into the input box, or what a dialog asks.
	Input string
	// Progress is what shows that it is Working. It keeps changing, unless it is only
	// text that looks the same.
	Progress string
	// Conversation is the text above the input box, or all of it if there is none.
	Conversation string
	// Fresh is set when the screen shows a conversation with no turns.
	Fresh bool
}
