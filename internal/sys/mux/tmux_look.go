package mux

import (
	"context"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/parley/parley/internal/sys/screen"
)

// The fields of the line that describes a pane. The title is last, as it may contain spaces.
const (
	fieldHasToken = iota
	fieldPID
	fieldDead
	fieldExitStatus
	fieldExitSignal
	fieldNoInput
	fieldCursorRow
	fieldCursorColumn
	fieldCursorVisible
	fieldWidth
	fieldTitle
	fieldCount
)

func viewFormat(token string) string {
	return strings.Join([]string{
		fieldHasToken:      hasTokenFormat(token),
		fieldPID:           "#{pane_pid}",
		fieldDead:          "#{pane_dead}",
		fieldExitStatus:    "#{pane_dead_status}",
		fieldExitSignal:    "#{pane_dead_signal}",
		fieldNoInput:       tmuxNoInput,
		fieldCursorRow:     "#{cursor_y}",
		fieldCursorColumn:  "#{cursor_x}",
		fieldCursorVisible: "#{cursor_flag}",
		fieldWidth:         "#{pane_width}",
		fieldTitle:         "#{pane_title}",
	}, " ")
}

// lookCommands print a line that describes the pane, after a prefix, and then its rows.
func lookCommands(p Pane, prefix string) []string {
	return []string{"display-message", "-p", "-t", p.ID, prefix + viewFormat(p.Token), ";", "capture-pane", "-p", "-e", "-t", p.ID}
}

func (t tmux) look(ctx context.Context, p Pane) (View, error) {
	output, err := t.run(ctx, p.Server, lookCommands(p, "")...)
	if err != nil {
		return View{}, err
	}
	view, err := parseView(output)
	if err != nil || !view.Dead {
		return view, err
	}
	if view.ExitStatus == unknownExitStatus {
		// tmux can miss the signal that its child has ended. The end of any other child
		// makes it look, so the next view has the status.
		_, _ = t.run(ctx, p.Server, "run-shell", "true")
	}
	// tmux's "Pane is dead" line may have pushed the program's last output off the screen.
	// If this capture fails, the view still says that the process is dead.
	rows, _ := t.run(ctx, p.Server, "capture-pane", "-p", "-S", "-20", "-t", p.ID)
	view.Lines = screen.Parse(rows).Lines
	view.ANSI = rows
	return view, nil
}

// parseView reads the output of lookCommands, without the prefix.
func parseView(output string) (View, error) {
	description, rows, _ := strings.Cut(output, "\n")
	fields := strings.SplitN(description, " ", fieldCount)
	if len(fields) < fieldCount || fields[fieldHasToken] != "1" {
		return View{}, ErrGone
	}
	view := View{
		Screen:     screen.Parse(rows),
		PID:        numberOrZero(fields[fieldPID]),
		Dead:       fields[fieldDead] == "1",
		ExitStatus: unknownExitStatus,
		NoInput:    fields[fieldNoInput] == "1",
	}
	if view.Dead {
		view.ExitStatus = exitStatus(fields[fieldExitStatus], fields[fieldExitSignal])
	}
	view.Title = fields[fieldTitle]
	view.Width = numberOrZero(fields[fieldWidth])
	view.Cursor = screen.Cursor{
		Known:   true,
		Visible: fields[fieldCursorVisible] == "1",
		Row:     numberOrZero(fields[fieldCursorRow]),
		Column:  numberOrZero(fields[fieldCursorColumn]),
	}
	return view, nil
}

// exitStatus combines tmux's two fields as a shell would. Both are empty until tmux has
// reaped the process. The signal is a number on Linux, and a name on macOS.
func exitStatus(status, signal string) int {
	const signalBase = 128
	if number, err := strconv.Atoi(status); err == nil {
		return number
	}
	if number, err := strconv.Atoi(signal); err == nil {
		return signalBase + number
	}
	if number := unix.SignalNum("SIG" + strings.ToUpper(signal)); number != 0 {
		return signalBase + int(number)
	}
	return unknownExitStatus
}

func numberOrZero(field string) int {
	number, _ := strconv.Atoi(field)
	return number
}
