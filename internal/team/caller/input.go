package caller

import (
	"os"
	"sync/atomic"
	"time"

	"github.com/parley/parley/internal/sys/proc"
)

// A multiplexer says when a person last typed, and not what. So an earlier key also covers text
// that a program sends to the same pane, and this file keeps the time for that short.

const (
	// keyDelay is the most that passes between a key and the start or the input that it causes.
	keyDelay = 2 * time.Second
	// maxKeyAge is how long ago a person's last key may have been, however slow the command is.
	maxKeyAge = 10 * time.Second
)

// lastInput is nil until this process has taken an order from its terminal.
var lastInput atomic.Pointer[time.Time]

// NoteInput is called by a command that reads its terminal, whenever it is about to act on what it
// has read. Until then, the command's input is its command line.
func NoteInput() { lastInput.Store(new(time.Now())) }

func inputTime() time.Time {
	if noted := lastInput.Load(); noted != nil {
		return *noted
	}
	self, _ := proc.Find(os.Getpid()) // The start of an unknown process is now.
	return self.Started()
}

// earliestOwnKey is the time of the earliest key that may have given this process its input.
func earliestOwnKey() time.Time {
	return time.Now().Add(-min(time.Since(inputTime())+keyDelay, maxKeyAge))
}
