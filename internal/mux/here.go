package mux

import (
	"cmp"
)

// Here is the pane that this process runs in, as its environment tells it. If
// it names two, tmux is taken to be the inner.
func Here() Pane {
	return cmp.Or(tmux{}.here(), herdr{}.here())
}
