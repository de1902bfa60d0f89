package top

import (
	"strings"

	"charm.land/bubbles/v2/key"
)

// bind makes a binding that the help shows under its first key.
func bind(names, does string) key.Binding {
	all := strings.Fields(names)
	return key.NewBinding(key.WithKeys(all...), key.WithHelp(all[0], does))
}

// hint is a binding that is only shown.
func hint(shown, does string) key.Binding {
	return key.NewBinding(key.WithKeys(shown), key.WithHelp(shown, does))
}

// keys are those that act on no entry. The others are in action.go.
var keys = struct {
	up, down, pageUp, pageDown, first, last key.Binding
	scrollUp, scrollDown                    key.Binding
	nextView, previousView                  key.Binding
	zoom, search, spawn, results            key.Binding
	back, help, quit, enter, newline        key.Binding
}{
	up:           key.NewBinding(key.WithKeys("up", "k")),
	down:         key.NewBinding(key.WithKeys("down", "j")),
	pageUp:       key.NewBinding(key.WithKeys("pgup")),
	pageDown:     key.NewBinding(key.WithKeys("pgdown", "space")),
	first:        key.NewBinding(key.WithKeys("home", "g")),
	last:         key.NewBinding(key.WithKeys("end", "G")),
	scrollUp:     key.NewBinding(key.WithKeys("K", "ctrl+u")),
	scrollDown:   key.NewBinding(key.WithKeys("J", "ctrl+d")),
	previousView: key.NewBinding(key.WithKeys("shift+tab")),
	enter:        key.NewBinding(key.WithKeys("enter")),
	nextView:     bind("tab", "next view"),
	zoom:         key.NewBinding(key.WithKeys("v")),
	search:       bind("/", "search"),
	spawn:        bind("s", "spawn"),
	results:      bind("o", "results"),
	back:         bind("esc", "back"),
	help:         bind("?", "help"),
	quit:         bind("q", "quit"),
	newline:      bind("ctrl+j alt+enter shift+enter", "new line"),
}
