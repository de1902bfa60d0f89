package mux

import (
	"context"
	"fmt"
)

// holdSeconds is how long tmux keeps a hold whose owner has been killed.
const holdSeconds = "10"

// Hold keeps all other keys out of a pane, so that what it shows cannot be changed from the
// keyboard between a look and a key. herdr has no means to, and there a Hold keeps nothing out.
type Hold struct {
	pane  Pane
	token string
}

// Hold takes a pane's keyboard, until Release.
func (p Pane) Hold(ctx context.Context) (Hold, error) {
	h := Hold{pane: p, token: NewToken()}
	return h, p.onPane(ctx, func(ctx context.Context, m multiplexer) error { return m.hold(ctx, h) })
}

// Press presses a key, unless the hold has lapsed.
func (h Hold) Press(ctx context.Context, key Key) error {
	return h.pane.onPane(ctx, func(ctx context.Context, m multiplexer) error { return m.pressHeld(ctx, h, key) })
}

// Release gives the keyboard back. If it cannot, the hold lapses by itself.
func (h Hold) Release(ctx context.Context) {
	_ = h.pane.onPane(context.WithoutCancel(ctx), func(ctx context.Context, m multiplexer) error { return m.release(ctx, h) })
}

func (h Hold) isHeldFormat() string { return "#{==:#{@parley-hold}," + h.token + "}" }

func (h Hold) releaseCommands() string {
	return fmt.Sprintf("select-pane -e -t %[1]s ; set-option -p -u -t %[1]s @parley-hold", h.pane.ID)
}

func (t tmux) hold(ctx context.Context, h Hold) error {
	p := h.pane
	// run-shell expands formats at once, so the test of the hold is escaped until its time comes.
	lapse := fmt.Sprintf("if-shell -F -t %s '##{==:##{@parley-hold},%s}' '%s'", p.ID, h.token, h.releaseCommands())
	take := fmt.Sprintf("set-option -p -t %[1]s @parley-hold %[2]s ; select-pane -d -t %[1]s ; display-message -p sent", p.ID, h.token)
	output, err := t.run(ctx, p.Server,
		"run-shell", "-b", "-d", holdSeconds, "-C", lapse, ";",
		"if-shell", "-F", "-t", p.ID, takesInputFormat(p.Token), take)
	if err != nil {
		return err
	}
	return t.requireSent(ctx, p, output)
}

func (t tmux) pressHeld(ctx context.Context, h Hold, key Key) error {
	p := h.pane
	commands := fmt.Sprintf("select-pane -e -t %[1]s ; %[2]s ; select-pane -d -t %[1]s ; display-message -p sent", p.ID, pressAlone(p, key))
	output, err := t.run(ctx, p.Server, "if-shell", "-F", "-t", p.ID, "#{?pane_in_mode,0,"+h.isHeldFormat()+"}", commands)
	if err != nil {
		return err
	}
	return t.requireSent(ctx, p, output)
}

func (t tmux) release(ctx context.Context, h Hold) error {
	_, err := t.run(ctx, h.pane.Server, "if-shell", "-F", "-t", h.pane.ID, h.isHeldFormat(), h.releaseCommands())
	return err
}

func (herdr) hold(context.Context, Hold) error { return nil }

func (m herdr) pressHeld(ctx context.Context, h Hold, key Key) error {
	return m.press(ctx, h.pane, key)
}

func (herdr) release(context.Context, Hold) error { return nil }
