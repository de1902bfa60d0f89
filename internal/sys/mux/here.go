package mux

import (
	"os"
	"strconv"
	"strings"

	"github.com/parley/parley/internal/sys/proc"
)

// Here is the pane that this process runs in, as its environment tells it. A multiplexer
// that was started inside another passes on that one's variables, so it may name two.
func Here() Pane {
	inTmux := tmux{}.here()
	inHerdr := herdr{}.here()
	switch {
	case inHerdr.IsZero():
		return inTmux
	case inTmux.IsZero(), herdrIsInner():
		return inHerdr
	}
	return inTmux
}

// herdrIsInner reports whether herdr is a nearer ancestor than tmux's server. If neither
// can be seen, as from a sandbox, tmux is taken to be the inner.
func herdrIsInner() bool {
	// $TMUX is "SOCKET,PID,SESSION".
	fields := strings.Split(os.Getenv("TMUX"), ",")
	serverPID := fields[len(fields)-2]
	for p := range proc.Ancestors() {
		if strconv.Itoa(p.PID) == serverPID {
			return false
		}
		if strings.HasPrefix(p.Name, "herdr") {
			return true
		}
	}
	return false
}
