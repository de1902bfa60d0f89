package harness

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"github.com/parley/parley/internal/sys/screen"
	"github.com/parley/parley/internal/text"
)

var copilotBoxes = []boxStyle{
	{mark: "❯", indent: "  "},
	{mark: "┃", indent: "┃"},                          // in a terminal that reports its colours
	{mark: "Start of Prompt Indicator", indent: "  "}, // for a screen reader
}

// copilotTurn matches a prompt in the conversation, by its mark or else by its time.
var copilotTurn = text.Pattern(`^ +❯ |  \d\d?:\d\d( [AP]M)?$`)

func readCopilot(s screen.Screen) ScreenState {
	box, found := findCopilotBox(s)
	// The conversation is indented, so a frame at the edge is a dialog or a status line.
	frameEnd := slices.IndexFunc(s.Lines, func(row screen.Line) bool { return strings.HasPrefix(row.Text, "╰") })
	if !found {
		beforeStatus := readDialog(screen.Screen{Lines: s.Lines[:frameEnd+1]})
		return cmp.Or(beforeStatus, readDialog(s))
	}
	// In a dialog the cursor is hidden and left anywhere. Some settings hide it all the time.
	mayShowDialog := frameEnd >= 0 || box.isFollowed()
	if !s.Cursor.Visible && mayShowDialog {
		return ScreenState{}
	}
	footer := copilotFooter(box)
	if strings.Contains(footer, "Shell ·") { // In shell mode, typed text would be run as a command.
		return ScreenState{}
	}
	if box.input == "/clear [prompt]" { // The command's hint is drawn like typed text.
		box.input = "/clear"
	}
	progress := ""
	if containing("Working", "esc ", "Loading")(footer) {
		progress = footer
	}
	hasPrompt := screen.Last(box.above, copilotTurn().MatchString) >= 0
	return box.state(boxSigns{progress: progress, fresh: !hasPrompt})
}

// copilotFooter returns the first row with words below the box. Status lines come after it.
func copilotFooter(box inputBox) string {
	for _, row := range box.below {
		if strings.ContainsFunc(row.Text, unicode.IsLetter) {
			return row.Text
		}
	}
	return ""
}

func findCopilotBox(s screen.Screen) (inputBox, bool) {
	if !s.Cursor.Known {
		return highestCopilotBox(s)
	}
	if box, found := boxAtCursor(s, copilotBoxes...); found {
		return box, true
	}
	return boxAtCursor(withoutSidebar(s), copilotBoxes...)
}

// highestCopilotBox finds the box without a cursor. Any mark after the first is in a status line.
func highestCopilotBox(s screen.Screen) (inputBox, bool) {
	for row, line := range s.Lines {
		isMenu := hasAnyPrefix(line.Text, "┃   /", "┃ ❯ /")
		if isMenu {
			continue
		}
		for _, style := range copilotBoxes {
			if style.begins(line) {
				return style.cut(s.Lines, row, row), true
			}
		}
	}
	return inputBox{}, false
}

// withoutSidebar removes the columns up to the divider in the cursor's row, if it has one.
func withoutSidebar(s screen.Screen) screen.Screen {
	if s.Cursor.Row < 0 || s.Cursor.Row >= len(s.Lines) {
		return s
	}
	sidebar, _, divided := strings.Cut(s.Lines[s.Cursor.Row].Text, "│")
	if !divided {
		return s
	}
	width := ansi.StringWidth(sidebar) + 1
	cut := screen.Screen{Cursor: s.Cursor}
	cut.Cursor.Column -= width
	for _, line := range s.Lines {
		text := ansi.TruncateLeft(line.Text, width, "")
		cut.Lines = append(cut.Lines, screen.Line{Text: text, Solid: text})
	}
	return cut
}
