package hook

import (
	"errors"
	"time"
)

const (
	// inputTimeout is how long a harness has to write the payload and close the stream.
	inputTimeout = 2 * time.Second
	// hubTimeout is how long a harness is kept waiting for the hub.
	hubTimeout = 850 * time.Millisecond
	// commitTimeout is how much longer a harness waits for a commit that has begun.
	commitTimeout = 2 * time.Second
)

var (
	errNoInput = errors.New("the hook's input did not end within two seconds")
	errLate    = errors.New("the hub did not answer within a second")
)

// Deadline keeps a hook from holding up its harness. Not every wait can be cancelled, so
// when time is up it calls a function that ends the process.
type Deadline struct {
	abandon func(error)
	timer   *time.Timer
}

// StartDeadline begins with the time allowed for reading the payload.
func StartDeadline(abandon func(error)) *Deadline {
	return &Deadline{abandon: abandon, timer: time.AfterFunc(inputTimeout, func() { abandon(errNoInput) })}
}

// InputRead begins the time allowed for the hub.
func (d *Deadline) InputRead() {
	d.timer.Stop()
	d.timer = time.AfterFunc(hubTimeout, func() { d.abandon(errLate) })
}

// allowCommit reports whether there is still time to commit and then print. A hook that has
// been abandoned must not record mail as offered.
func (d *Deadline) allowCommit() bool {
	if !d.timer.Stop() {
		return false
	}
	d.timer.Reset(commitTimeout)
	return true
}

// Stop ends the deadline.
func (d *Deadline) Stop() { d.timer.Stop() }
