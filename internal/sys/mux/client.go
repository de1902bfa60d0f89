package mux

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/parley/parley/internal/sys/proc"
)

// detachable are the programs whose server keeps terminals alive while no client shows them.
var detachable = []string{tmuxName, herdrName, "screen", "zellij", "dtach", "abduco"}

// Program names the multiplexer that a process is the server or a client of, or gives nothing.
func Program(p proc.Process) string {
	name, _, _ := strings.Cut(strings.ToLower(p.Name), ":") // On Linux it is "tmux: server".
	name, _, _ = strings.Cut(name, "-")                     // screen may have its version in its name.
	if slices.Contains(detachable, name) {
		return name
	}
	return ""
}

// IsServer reports whether a process is a multiplexer's server.
func IsServer(p proc.Process) bool { return !p.HasTerminal && Program(p) != "" }

// TmuxSocket gives a tmux server's socket, if the environment is that of one of its panes.
func TmuxSocket(server proc.Process, env proc.Env) (socket string, found bool) {
	named, found := parseTmuxServer(env.Get("TMUX"))
	return named.socket, found && named.pid == strconv.Itoa(server.PID)
}

// Client is a terminal that is attached to a tmux server, and may type.
type Client struct {
	PID int
	// PanePID is the process of the pane that its keys go to.
	PanePID int
	// LastKey is when it last sent a key to tmux or to a pane, rounded down to a second.
	// Keys that go to a popup do not count.
	LastKey time.Time
	// IsControl is set for one, such as iTerm2, that sends commands in place of keys.
	IsControl bool
}

// Attendance is who is attached to a tmux server.
type Attendance struct {
	Clients []Client
	// PanePIDs are the processes of all its panes. A popup is no pane.
	PanePIDs []int
}

// TmuxAttendance asks a tmux server for its clients.
func TmuxAttendance(ctx context.Context, socket string) (Attendance, error) {
	const clientFormat = "parley-client #{client_pid} #{pane_pid} #{client_created} #{client_activity} " +
		"#{client_control_mode} #{client_readonly}"
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	output, err := tmux{}.run(ctx, socket, "list-clients", "-F", clientFormat, ";", "list-panes", "-a", "-F", paneLabel+"#{pane_pid}")
	if err != nil {
		return Attendance{}, err
	}
	var attendance Attendance
	for line := range strings.SplitSeq(output, "\n") {
		if pid, isPane := strings.CutPrefix(line, paneLabel); isPane {
			attendance.PanePIDs = append(attendance.PanePIDs, numberOrZero(pid))
		}
		if client, mayType := parseClient(line); mayType {
			attendance.Clients = append(attendance.Clients, client)
		}
	}
	return attendance, nil
}

func parseClient(line string) (client Client, mayType bool) {
	var attached, active int64
	var isReadOnly bool
	_, err := fmt.Sscanf(line, "parley-client %d %d %d %d %t %t",
		&client.PID, &client.PanePID, &attached, &active, &client.IsControl, &isReadOnly)
	if active > attached { // To tmux, attaching is activity too.
		client.LastKey = time.Unix(active, 0)
	}
	return client, err == nil && !isReadOnly
}
