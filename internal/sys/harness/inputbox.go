package harness

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/parley/parley/internal/sys/screen"
)

// boxStyle is one way in which a program draws its input box. Borders, colours and
// footers change with the terminal, the theme and the version, so none is part of it.
type boxStyle struct {
	// mark begins the box's first row, from the screen's first column.
	mark string
	// indent begins each further row. With none, only a box of one row is recognised.
	indent string
	// isPlaceholder, if set, recognises the first row of an empty box. Such a box ends at
	// a blank row, so only its placeholder shows that no more of a draft follows.
	isPlaceholder func(screen.Line) bool
}

// inputBox is a screen cut at its input box.
type inputBox struct {
	above, rows, below []screen.Line
	input              string
}

// blankDraft is the input of a box that shows no text, but is not empty.
const blankDraft = " "

// boxAtCursor finds the box that the cursor is in. Only one box can hold the cursor, so
// nothing that is drawn elsewhere on the screen can pass for it.
func boxAtCursor(s screen.Screen, styles ...boxStyle) (inputBox, bool) {
	cursor := s.Cursor
	if !cursor.Known || cursor.Row < 0 || cursor.Row >= len(s.Lines) {
		return inputBox{}, false
	}
	for _, style := range styles {
		top, found := style.top(s.Lines, cursor.Row)
		if !found || cursor.Column < utf8.RuneCountInString(style.mark) {
			continue
		}
		box := style.cut(s.Lines, top, cursor.Row)
		// An empty box has one row. From any other the keys would go elsewhere.
		if box.input == "" && cursor.Row != top {
			continue
		}
		return box, true
	}
	return inputBox{}, false
}

// lowestBox finds the box with no cursor to go by. A prompt in the conversation can look
// just like one, so it counts only if nothing but a footer follows it. The box is
// returned even if it does not count.
func lowestBox(s screen.Screen, styles ...boxStyle) (inputBox, bool) {
	for row, line := range slices.Backward(s.Lines) {
		for _, style := range styles {
			if style.begins(line) {
				box := style.cut(s.Lines, row, row)
				return box, !box.isFollowed()
			}
		}
	}
	return inputBox{}, false
}

// isFollowed reports whether an answer, a dialog or another kind of box comes after b.
func (b inputBox) isFollowed() bool {
	border := len(b.rows) - 1 + slices.IndexFunc(b.below, func(row screen.Line) bool { return row.Text != "" })
	for i, row := range slices.Concat(b.rows[1:], b.below) {
		text := strings.TrimSpace(row.Text)
		switch {
		case hasAnyPrefix(row.Text, "● ", "• ", "✦ "), // an answer
			hasAnyPrefix(text, "╭", "╰"), isKeyHint(text), isChosenOption(text), // a dialog
			hasAnyPrefix(text, "!", "(r:)"), // shell mode, or a search
			strings.HasPrefix(row.Text, "──") && i != border:
			return true
		}
	}
	return false
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func (style boxStyle) begins(line screen.Line) bool { return strings.HasPrefix(line.Text, style.mark) }

func (style boxStyle) continues(line screen.Line) bool {
	return style.indent != "" && (line.Text == "" || strings.HasPrefix(line.Text, style.indent))
}

// top finds the first row of the box that a row belongs to.
func (style boxStyle) top(lines []screen.Line, row int) (top int, found bool) {
	if style.mark == style.indent { // a bar down the box's side
		found = style.begins(lines[row])
		for row > 0 && style.begins(lines[row-1]) {
			row--
		}
		return row, found
	}
	for row > 0 && style.continues(lines[row]) {
		row--
	}
	return row, style.begins(lines[row])
}

// cut reads the box that begins at top, and is known to reach to last.
func (style boxStyle) cut(lines []screen.Line, top, last int) inputBox {
	if style.isPlaceholder != nil && style.isPlaceholder(lines[top]) {
		return inputBox{above: lines[:top], rows: lines[top : top+1], below: lines[top+1:]}
	}
	end := last + 1
	for end < len(lines) && style.continues(lines[end]) {
		if lines[end].Text == "" && style.isPlaceholder != nil {
			break
		}
		end++
	}
	box := inputBox{above: lines[:top], rows: lines[top:end], below: lines[end:]}
	box.input = typedText(box.rows, style.mark)
	if box.input == "" && (len(box.rows) > 1 || style.isPlaceholder != nil) {
		box.input = blankDraft
	}
	return box
}

// typedText is the solid text of a box's rows.
func typedText(rows []screen.Line, mark string) string {
	var lines []string
	for _, row := range rows {
		text := strings.TrimPrefix(strings.TrimSpace(row.Solid), strings.TrimSpace(mark))
		lines = append(lines, strings.TrimSpace(text))
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// sight is the ScreenState of a screen that has its input box. It is working if there is
// anything to show its progress.
func (b inputBox) sight(progress string, fresh bool) ScreenState {
	if progress != "" {
		return ScreenState{Activity: Working, Input: b.input, Progress: progress}
	}
	return ScreenState{Activity: Ready, Input: b.input, Fresh: fresh, Conversation: screen.Join(b.above)}
}

// orDialog is the ScreenState of a screen on which b was not found to be the live box. No prompt
// in a conversation is empty, so with an empty one the signs of a dialog may be only a
// status line.
func (b inputBox) orDialog(s screen.Screen, titles ...string) ScreenState {
	if len(b.rows) > 0 && b.input == "" {
		return ScreenState{}
	}
	return readDialog(s, titles...)
}

// tail is the last rows that are not blank, with any blank ones between them.
func tail(lines []screen.Line, n int) []screen.Line {
	end := screen.Last(lines, func(text string) bool { return text != "" }) + 1
	return lines[max(0, end-n):end]
}

// lastMatch is the text of the last row that matches, or nothing.
func lastMatch(lines []screen.Line, match func(string) bool) string {
	if row := screen.Last(lines, match); row >= 0 {
		return lines[row].Text
	}
	return ""
}

// containing matches a row that holds any of the phrases.
func containing(phrases ...string) func(string) bool {
	return func(text string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
	}
}

// hasTurn reports whether any of the rows starts with one of the marks of a turn.
func hasTurn(lines []screen.Line, marks ...string) bool {
	return screen.Last(lines, func(text string) bool { return hasAnyPrefix(strings.TrimSpace(text), marks...) }) >= 0
}

// isSpinning reports whether text begins with a frame of a Braille spinner.
func isSpinning(text string) bool {
	first, _ := utf8.DecodeRuneInString(strings.TrimSpace(text))
	return first >= '⠀' && first <= '⣿'
}
