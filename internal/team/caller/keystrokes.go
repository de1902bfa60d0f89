package caller

import (
	"time"

	"github.com/parley/parley/internal/sys/mux"
	"github.com/parley/parley/internal/sys/proc"
)

// popupDelay is the most that passes between a key and the popup that it opens. tmux gives
// the time of a key only to the second.
const popupDelay = 2 * time.Second

// keystrokes is what is known of a tmux client's typing.
type keystrokes struct {
	client mux.Client
	// lastInput is the latest that its terminal may have been read.
	lastInput time.Time
	since     time.Time
}

// wentToPane reports whether the client has just typed into a pane. A new window takes the
// focus, so a key from before the pane was opened went elsewhere.
func (k keystrokes) wentToPane(pane proc.Process, opened time.Time) bool {
	lastKey := k.client.LastKey
	if k.client.IsControl {
		lastKey = k.lastInput
	}
	if k.client.PanePID != pane.PID || lastKey.Before(k.since.Truncate(time.Second)) {
		return false
	}
	// Within the pane's first second, only a shell that has started a job shows which came first.
	hasStartedJob := !pane.Foreground
	return lastKey.After(opened) || hasStartedJob && lastKey.Equal(opened.Truncate(time.Second))
}

// wentToPopup reports whether the client opened a popup, and is still typing. tmux does not
// note the keys that go to a popup, so its last key is the one that opened it.
func (k keystrokes) wentToPopup(popup proc.Process, opened time.Time) bool {
	wasOpenedByKey := opened.Sub(k.client.LastKey).Abs() <= popupDelay
	return popup.HasTerminal && wasOpenedByKey && !k.lastInput.Before(k.since)
}
