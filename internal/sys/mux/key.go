package mux

import (
	"context"
	"fmt"
)

// Key is one control key. It is a byte as a terminal sends it.
type Key byte

// The keys.
const (
	Escape Key = 0x1b
	CtrlU  Key = 0x15
)

// Press presses a key, in this pane alone.
func (p Pane) Press(ctx context.Context, key Key) error {
	return p.onPane(ctx, func(ctx context.Context, m multiplexer) error { return m.press(ctx, p, key) })
}

// press does not go through a buffer, from which newer versions would escape a control
// character. It suspends synchronize-panes, which would copy the key to other panes.
func (t tmux) press(ctx context.Context, p Pane, key Key) error {
	press := fmt.Sprintf("send-keys -t %s -H %x", p.ID, key)
	pressAlone := fmt.Sprintf("set-option -p -t %[1]s synchronize-panes off ; %[2]s ; set-option -p -u -t %[1]s synchronize-panes", p.ID, press)
	commands := fmt.Sprintf("if-shell -F -t %s '#{pane_synchronized}' '%s' '%s' ; display-message -p sent", p.ID, pressAlone, press)
	output, err := t.run(ctx, p.Server, "if-shell", "-F", "-t", p.ID, takesInputFormat(p.Token), commands)
	if err != nil {
		return err
	}
	return t.requireSent(ctx, p, output)
}

func (h herdr) press(ctx context.Context, p Pane, key Key) error {
	name := "esc"
	if key == CtrlU {
		name = "ctrl+u"
	}
	return h.send(ctx, p, params{"pane_id": p.ID, "keys": []string{name}})
}
