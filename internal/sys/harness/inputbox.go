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

// lowestBox finds the box without using the cursor. A prompt in the conversation can look
// just like a box, so the lowest box counts as found only if nothing but a footer follows
// it. The box is returned either way.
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
	furtherRows := b.rows[1:]
	// The first row with text below the box may be the box's own border.
	ownBorder := len(furtherRows) + slices.IndexFunc(b.below, func(row screen.Line) bool { return row.Text != "" })
	for i, row := range slices.Concat(furtherRows, b.below) {
		text := strings.TrimSpace(row.Text)
		isDialog := hasAnyPrefix(text, "╭", "╰") || isKeyHint(text) || isChosenOption(text)
		isShellOrSearch := hasAnyPrefix(text, "!", "(r:)")
		isOtherBorder := strings.HasPrefix(row.Text, "──") && i != ownBorder
		if isAnswer(row) || isDialog || isShellOrSearch || isOtherBorder {
			return true
		}
	}
	return false
}

// begins reports whether line could be the first row of a box.
func (style boxStyle) begins(line screen.Line) bool { return strings.HasPrefix(line.Text, style.mark) }

// continues reports whether line could be a further row of a box.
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
	// An empty box would have one row, and would show its placeholder if the style has one.
	cannotBeEmpty := len(box.rows) > 1 || style.isPlaceholder != nil
	if box.input == "" && cannotBeEmpty {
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

// boxSigns is what a harness has read from the rows around its input box.
type boxSigns struct {
	progress string // the text that shows work in progress, if any
	fresh    bool   // the conversation has no turns
}

// state describes a screen that shows this box. The program is working if it shows progress.
func (b inputBox) state(signs boxSigns) ScreenState {
	state := ScreenState{Input: b.input, IsInserting: b.isInserting()}
	if signs.progress != "" {
		state.Activity = Working
		state.Progress = signs.progress
		state.AsksForEscape = asksForEscapeAgain(signs.progress)
		return state
	}
	state.Activity = Ready
	state.Fresh = signs.fresh
	state.Conversation = screen.Join(b.above)
	return state
}

// readWithoutBox reads a screen on which no live input box was found. candidate is the box
// that was rejected, if any. An empty candidate cannot be a prompt in the conversation, so it
// may be the live box after all, and what looks like a dialog may be only a status line.
func readWithoutBox(s screen.Screen, candidate inputBox, titles ...string) ScreenState {
	if len(candidate.rows) > 0 && candidate.input == "" {
		return ScreenState{}
	}
	return readDialog(s, titles...)
}
