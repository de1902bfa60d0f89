package rig

import "time"

// glance is longer than the dashboard asks a person to have had something in view before acting on it.
const glance = 500 * time.Millisecond

// Top is the dashboard, in a pane of the person's terminal.
type Top struct {
	box  *Box
	Pane string
}

// Top opens the dashboard. Its pane outlasts it, and then shows how it exited.
func (b *Box) Top() Top {
	b.T.Helper()
	top := Top{box: b, Pane: b.Pane("sh", "-c", `parley top; echo "top exited $?"; read -r _`)}
	top.Sees("Needs you")
	return top
}

// Sees waits until the dashboard has shown each of the phrases.
func (t Top) Sees(phrases ...string) {
	t.box.T.Helper()
	for _, phrase := range phrases {
		t.box.Sees(t.Pane, phrase)
	}
}

// Type types as a person who has looked at the screen first.
func (t Top) Type(keys string) {
	t.box.T.Helper()
	time.Sleep(glance)
	t.TypeAtOnce(keys)
}

// EnterAgain presses Enter after a pause that no key makes while it is held down.
func (t Top) EnterAgain() {
	t.box.T.Helper()
	time.Sleep(glance)
	t.Type("\r")
}

// TypeAtOnce is for keys that act on no item.
func (t Top) TypeAtOnce(keys string) {
	t.box.T.Helper()
	t.box.Type(t.Pane, keys)
}

// Send is Type for a key that a program sends, by tmux's name for it.
func (t Top) Send(key string) {
	t.box.T.Helper()
	time.Sleep(glance)
	t.box.Press(t.Pane, key)
}

// Quit fails the test unless the dashboard exits 0.
func (t Top) Quit() {
	t.box.T.Helper()
	t.TypeAtOnce("q")
	t.Sees("top exited 0")
}
