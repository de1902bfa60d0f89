package harness

import (
	"encoding/json"
	"time"

	"github.com/parley/parley/internal/sys/proc"
)

// Address is what is known of how to reach a session.
type Address struct {
	Session string
	Channel string
	HasPane bool
	Dir     string
	Process proc.ID
}

// Post is a turn to hand to a session with no keys: a line for a Unix socket, or a command.
type Post struct {
	Socket string
	Line   []byte
	Argv   []string
	// Delay is how long the session may take to notice the post. With a delay, keys are the
	// better route wherever they can be used.
	Delay time.Duration
	// IfIgnored is the likely fix when the post starts no turn.
	IfIgnored string
}

// IsZero reports whether there is no way to post.
func (p Post) IsZero() bool { return p.Socket == "" && p.Argv == nil }

func postJSON(socket string, message object) Post {
	line, _ := json.Marshal(message) // Strings always encode.
	return Post{Socket: socket, Line: append(line, '\n')}
}

// Refusal is why a session takes no turns from outside, and what its user can change.
// The zero Refusal is none.
type Refusal struct{ Reason, Fix string }
