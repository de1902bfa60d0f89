package rig

import (
	"io"
	"time"
)

// keyboard is the input of the terminal that is attached to a box's tmux server.
type keyboard struct{ io.Writer }

// Type shows a pane in the person's terminal, and types there. Unlike those of Press, the
// keys come from tmux's client.
func (b *Box) Type(pane, keys string) {
	b.T.Helper()
	b.Run("tmux", "select-window", "-t", pane, ";", "select-pane", "-t", pane)
	b.TypeHere(keys)
}

// TypeHere types into whatever the person's terminal shows.
func (b *Box) TypeHere(keys string) {
	b.T.Helper()
	_, err := io.WriteString(b.keyboard, keys)
	Must(b.T, err)
}

// NextSecond waits until the clock's second changes, which is as finely as tmux times a key.
func NextSecond() {
	time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second + 20*time.Millisecond)))
}
