package harness

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/parley/parley/internal/screen"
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
	Read     func(screen.Screen) Sight
	// Gap is how long it needs between drawing a paste and Enter.
	Gap time.Duration
	// Reset is the command that starts a new context.
	Reset string
}

// Launch is one start of an interactive program.
type Launch struct {
	Tuning
	Resume   string   // a session to take up
	Prompt   string   // its first
	Writable []string // directories outside the workspace that it needs to write
	Args     []string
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

// Sight is what a harness makes of a screen.
type Sight struct {
	Activity Activity
	// Input is what has been typed into the input box, or what a dialog asks.
	Input string
	// Fresh is set when the screen shows a conversation with no turns.
	Fresh bool
}

// Address is what is known of how to reach a session.
type Address struct {
	Session string
	Channel string
	HasPane bool
}

// Post is a turn to hand to a session: a line for a Unix socket, or a command.
type Post struct {
	Socket string
	Line   []byte
	Argv   []string
}

// IsZero reports whether there is no way to post.
func (p Post) IsZero() bool { return p.Socket == "" && p.Argv == nil }

func postJSON(socket string, message object) Post {
	line, _ := json.Marshal(message) // Strings always encode.
	return Post{Socket: socket, Line: append(line, '\n')}
}

// inputBox is a screen cut at its input box.
type inputBox struct {
	above, below []screen.Line
	input        string
}

// maxFooter is how many rows may follow an input box. More, and it is only a
// picture of one, further up in the conversation.
const maxFooter = 8

func isRule(text string) bool {
	return strings.HasPrefix(text, "──") && strings.HasSuffix(text, "─")
}

// ruledBox finds the input box that three harnesses draw: a marker and what has
// been typed, between the screen's last two rules.
func ruledBox(s screen.Screen, marker string) (inputBox, bool) {
	bottom := screen.Last(s.Lines, isRule)
	top := screen.Last(s.Lines[:max(bottom, 0)], isRule)
	if top < 0 || !strings.HasPrefix(s.Lines[top+1].Text, marker) || !holdsCursor(s, top+1, bottom) {
		return inputBox{}, false
	}
	box := inputBox{s.Lines[:top], s.Lines[bottom+1:], typed(s.Lines[top+1:bottom], marker)}
	return box, strings.Count(screen.Join(box.below), "\n") < maxFooter
}

// holdsCursor reports whether the cursor, if known, is in these rows.
func holdsCursor(s screen.Screen, from, to int) bool {
	return s.Cursor < 0 || from <= s.Cursor && s.Cursor < to
}

// typed is the solid text of an input box's rows.
func typed(rows []screen.Line, marker string) string {
	var lines []string
	for _, row := range rows {
		lines = append(lines, strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(row.Solid), marker)))
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// sight is the Sight of a screen that has its input box.
func (b inputBox) sight(working, fresh bool) Sight {
	if working {
		return Sight{Activity: Working, Input: b.input}
	}
	return Sight{Activity: Ready, Input: b.input, Fresh: fresh}
}

// tail is the last rows that are not blank.
func tail(lines []screen.Line, n int) []screen.Line {
	end := screen.Last(lines, func(text string) bool { return text != "" }) + 1
	return lines[max(0, end-n):end]
}

// hasTurn reports whether any of the rows starts with the marker of a prompt.
func hasTurn(lines []screen.Line, marker string) bool {
	return screen.Last(lines, func(text string) bool { return strings.HasPrefix(strings.TrimSpace(text), marker+" ") }) >= 0
}

// dialog is the Sight of a screen with no input box. The phrases only name what
// is there: such a screen gets no keys either way.
func dialog(s screen.Screen, phrases ...string) Sight {
	for _, phrase := range phrases {
		if row := screen.Last(s.Lines, func(text string) bool { return strings.Contains(text, phrase) }); row >= 0 {
			return Sight{Activity: Dialog, Input: strings.Trim(s.Lines[row].Text, " │┃")}
		}
	}
	return Sight{}
}
