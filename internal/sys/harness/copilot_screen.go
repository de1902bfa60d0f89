package harness

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"github.com/parley/parley/internal/sys/screen"
)

var copilotBoxes = []boxStyle{
	{mark: "❯", indent: "  "},
	{mark: "┃", indent: "┃"},                          // in a terminal that tells it its colours
	{mark: "Start of Prompt Indicator", indent: "  "}, // for a screen reader
}

// copilotTurn matches a prompt in the conversation, by its mark or else by its time.
var copilotTurn = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^ +❯ |  \d\d?:\d\d( [AP]M)?$`) })

func readCopilot(s screen.Screen) ScreenState {
	box, found := findCopilotBox(s)
	// Its conversation is indented, so a frame at the edge is a dialog or a status line.
	frameEnd := slices.IndexFunc(s.Lines, func(row screen.Line) bool { return strings.HasPrefix(row.Text, "╰") })
	if !found {
		beforeStatus := readDialog(screen.Screen{Lines: s.Lines[:frameEnd+1]})
		return cmp.Or(beforeStatus, readDialog(s))
	}
	// In a dialog the cursor is hidden and left anywhere. Some settings hide it all the time.
	if !s.Cursor.Visible && (frameEnd >= 0 || box.isFollowed()) {
		return ScreenState{}
	}
	footer := ""
	if row := slices.IndexFunc(box.below, func(row screen.Line) bool { return strings.ContainsFunc(row.Text, unicode.IsLetter) }); row >= 0 {
		footer = box.below[row].Text // Status lines come after it.
	}
	if strings.Contains(footer, "Shell ·") { // Its line would be run as a command.
		return ScreenState{}
	}
	if box.input == "/clear [prompt]" { // Its hint is drawn like typing.
		box.input = "/clear"
	}
	progress := ""
	if containing("Working", "esc ", "Loading")(footer) {
		progress = footer
	}
	return box.sight(progress, screen.Last(box.above, copilotTurn().MatchString) < 0)
}

func findCopilotBox(s screen.Screen) (inputBox, bool) {
	if !s.Cursor.Known { // Any mark after the first is in a status line.
		for row, line := range s.Lines {
			for _, style := range copilotBoxes {
				isMenu := strings.HasPrefix(line.Text, "┃   /") || strings.HasPrefix(line.Text, "┃ ❯ /")
				if style.begins(line) && !isMenu {
					return style.cut(s.Lines, row, row), true
				}
			}
		}
		return inputBox{}, false
	}
	if box, found := boxAtCursor(s, copilotBoxes...); found {
		return box, true
	}
	return boxAtCursor(withoutSidebar(s), copilotBoxes...)
}

// withoutSidebar cuts off what is left of a divider in the cursor's row.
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
