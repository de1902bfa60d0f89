package mux

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/proc"
)

// Here returns the pane that this process runs in, according to its environment. A
// multiplexer that was started inside another passes on the outer one's variables, so the
// environment may name two panes. Here returns the inner one.
func Here() Pane {
	inTmux := currentTmuxPane()
	inHerdr := currentHerdrPane()
	if inHerdr.IsZero() {
		return inTmux
	}
	if inTmux.IsZero() || herdrIsInner() {
		return inHerdr
	}
	return inTmux
}

// tmuxServer is the server that $TMUX names.
type tmuxServer struct{ socket, pid string }

// currentTmuxServer reads $TMUX, which is "SOCKET,PID,SESSION". SOCKET may contain commas.
func currentTmuxServer() (tmuxServer, bool) { return parseTmuxServer(os.Getenv("TMUX")) }

func parseTmuxServer(variable string) (tmuxServer, bool) {
	fields := strings.Split(variable, ",")
	if len(fields) < 3 {
		return tmuxServer{}, false
	}
	pidField := len(fields) - 2
	return tmuxServer{socket: strings.Join(fields[:pidField], ","), pid: fields[pidField]}, true
}

func currentTmuxPane() Pane {
	server, found := currentTmuxServer()
	if !found {
		return Pane{}
	}
	return Pane{Mux: tmuxName, ID: os.Getenv("TMUX_PANE"), Server: server.socket}
}

// defaultTmuxSocket returns the socket that tmux uses in this environment when given none.
func defaultTmuxSocket() string {
	if server, found := currentTmuxServer(); found {
		return server.socket
	}
	dir := "/tmp"
	if chosen := os.Getenv("TMUX_TMPDIR"); chosen != "" {
		if resolved, err := filepath.EvalSymlinks(chosen); err == nil {
			dir = resolved
		}
	}
	return filepath.Join(dir, "tmux-"+strconv.Itoa(os.Getuid()), "default")
}

func currentHerdrPane() Pane {
	id := os.Getenv("HERDR_PANE_ID")
	if id == "" {
		return Pane{}
	}
	socket := os.Getenv("HERDR_SOCKET_PATH")
	if socket == "" {
		socket = filepath.Join(config.XDGConfigHome(), "herdr", "herdr.sock")
	}
	return Pane{Mux: herdrName, ID: id, Server: socket}
}

// herdrIsInner reports whether herdr is a nearer ancestor than tmux's server. If neither
// can be seen, as from a sandbox, tmux is taken to be the inner one.
func herdrIsInner() bool {
	server, _ := currentTmuxServer()
	for ancestor := range proc.Ancestors() {
		if strconv.Itoa(ancestor.PID) == server.pid {
			return false
		}
		if strings.HasPrefix(ancestor.Name, herdrName) {
			return true
		}
	}
	return false
}
