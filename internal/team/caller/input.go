package caller

import (
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/parley/parley/internal/sys/proc"
)

// A multiplexer says when a person last typed, and not what. So an earlier key also covers text
// that a program sends to the same pane, unless tmux has logged that text. This file keeps the time for that short.

const (
	// keyDelay is the most that passes between a key and the start or the input that it causes.
	keyDelay = 2 * time.Second
	// maxKeyAge is how long ago a person's last key may have been, however slow the command is.
	maxKeyAge = 10 * time.Second
)

// words are what a person is supposed to have typed.
type words struct {
	text string
	// wasSent is set once a program is known to have sent them. tmux says so only once.
	wasSent atomic.Bool
}

// input is one order to this process: its command line, or what it has since read from its terminal.
type input struct {
	given time.Time
	// words are empty unless it is the command line.
	words words
	// isTyped is set once a person's key has been found for it.
	isTyped atomic.Bool
}

var lastInput atomic.Pointer[input]

// NoteInput is called by a command that reads its terminal, whenever it is about to act on what it
// has read. Until then, the command's input is its command line.
func NoteInput() { lastInput.Store(&input{given: time.Now()}) }

func currentInput() *input {
	self, _ := proc.Find(os.Getpid()) // The start of an unknown process is now.
	lastInput.CompareAndSwap(nil, &input{given: self.Started(), words: words{text: strings.Join(os.Args[1:], " ")}})
	return lastInput.Load()
}

// earliestKey is the time of the earliest key that may have given the input.
func (i *input) earliestKey() time.Time {
	return time.Now().Add(-min(time.Since(i.given)+keyDelay, maxKeyAge))
}
