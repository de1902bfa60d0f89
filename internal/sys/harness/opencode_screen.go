package harness

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/parley/parley/internal/sys/screen"
	"github.com/parley/parley/internal/text"
)

// The widths of OpenCode's sidebar and of the gap before it, in columns.
const (
	openCodeSidebar = 40
	openCodeGap     = 4
)

// readOpenCode finds a box with a bar down its left side: a blank row, what has been
// typed, another blank row, and one that names the agent and the model.
func readOpenCode(s screen.Screen) ScreenState {
	box, found := findOpenCodeBox(s)
	if !found {
		return readDialog(s, "Permission required")
	}
	fresh := strings.HasPrefix(box.input, "Ask anything")
	if fresh {
		box.input = ""
	}
	progress := lastMatch(box.below, isOpenCodeProgress)
	return box.state(boxSigns{progress: progress, fresh: fresh})
}

// openCodeAttempt matches the end of "[retrying attempt #1]". Beside a long error that is wrapped,
// and may be all that shows of a turn.
var openCodeAttempt = text.Pattern(`#\d+\]`)

func isOpenCodeProgress(row string) bool {
	return containing("esc interrupt", "esc again", "■", "⬝")(row) || openCodeAttempt().MatchString(row)
}

func findOpenCodeBox(s screen.Screen) (inputBox, bool) {
	const minRows = 4
	row := s.Cursor.Row
	if !s.Cursor.Known {
		row = screen.Last(s.Lines, isOpenCodeRow)
	}
	hidden := s.Cursor.Known && !s.Cursor.Visible
	onScreen := row >= 0 && row < len(s.Lines)
	if hidden || !onScreen || !isOpenCodeRow(s.Lines[row].Text) {
		return inputBox{}, false
	}
	top := screen.Last(s.Lines[:row], func(text string) bool { return !isOpenCodeRow(text) }) + 1
	end := row + 1
	for end < len(s.Lines) && isOpenCodeRow(s.Lines[end].Text) {
		end++
	}
	rows := besideSidebar(s, s.Lines[top:end])
	// A dialog has the same bar, and in shell mode the last row names no model.
	last := rows[len(rows)-1].Text
	namesModel := strings.Contains(last, " · ") && !isKeyHint(last)
	if len(rows) < minRows || !namesModel {
		return inputBox{}, false
	}
	return inputBox{above: s.Lines[:top], rows: rows, below: s.Lines[end:], input: typedText(rows[:len(rows)-1], "┃")}, true
}

// isOpenCodeRow leaves out the menu of commands, which sits on the box with less indent.
func isOpenCodeRow(text string) bool {
	rest, barred := strings.CutPrefix(strings.TrimSpace(text), "┃")
	return barred && (rest == "" || strings.HasPrefix(rest, "  "))
}

// besideSidebar returns the rows without the sidebar that may share them.
func besideSidebar(s screen.Screen, rows []screen.Line) []screen.Line {
	width := s.Width
	if width == 0 {
		width = widestRow(s.Lines)
	}
	edge := width - openCodeSidebar
	hasRoom := edge > 2*openCodeSidebar // The sidebar is shown only in a wide pane.
	var kept []screen.Line
	for _, row := range rows {
		text := row.Text
		endsInSidebar := hasRoom && strings.TrimSpace(ansi.Cut(text, edge-openCodeGap, edge)) == ""
		if endsInSidebar {
			text = ansi.Truncate(text, edge, "")
		}
		kept = append(kept, screen.Line{Text: text, Solid: text})
	}
	return kept
}
