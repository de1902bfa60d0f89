package mux

import (
	"context"
	"fmt"
)

// Key is one key that is pressed by itself.
type Key struct {
	// bytes are what a terminal sends for it, in hexadecimal.
	bytes string
	// name is what herdr calls it.
	name string
}

// The keys.
var (
	Escape = Key{bytes: "1b", name: "esc"}
	CtrlU  = Key{bytes: "15", name: "ctrl+u"}
	Delete = Key{bytes: "1b 5b 33 7e", name: "delete"}
	ShiftA = Key{bytes: "41", name: "A"}
)

// KeyFor is the key that sends an ASCII character.
func KeyFor(character rune) Key {
	if character == '\x1b' {
		return Escape
	}
	return Key{bytes: fmt.Sprintf("%02x", character), name: string(character)}
}

// Press presses a key, in this pane alone.
func (p Pane) Press(ctx context.Context, key Key) error {
	return p.onPane(ctx, func(ctx context.Context, m multiplexer) error { return m.press(ctx, p, key) })
}

// pressAlone is the command that presses a key. It does not go through a buffer, from which newer
// versions would escape a control character. It suspends synchronize-panes, which would copy the
// key to other panes.
func pressAlone(p Pane, key Key) string {
	press := fmt.Sprintf("send-keys -t %s -H %s", p.ID, key.bytes)
	alone := fmt.Sprintf("set-option -p -t %[1]s synchronize-panes off ; %[2]s ; set-option -p -u -t %[1]s synchronize-panes", p.ID, press)
	return fmt.Sprintf("if-shell -F -t %s '#{pane_synchronized}' '%s' '%s'", p.ID, alone, press)
}

func (t tmux) press(ctx context.Context, p Pane, key Key) error {
	commands := pressAlone(p, key) + " ; display-message -p sent"
	output, err := t.run(ctx, p.Server, "if-shell", "-F", "-t", p.ID, takesInputFormat(p.Token), commands)
	if err != nil {
		return err
	}
	return t.requireSent(ctx, p, output)
}

func (h herdr) press(ctx context.Context, p Pane, key Key) error {
	return h.send(ctx, p, params{"pane_id": p.ID, "keys": []string{key.name}})
}
