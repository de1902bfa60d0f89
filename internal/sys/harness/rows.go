package harness

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/parley/parley/internal/sys/screen"
)

// trimBlankEnd returns the lines without the blank ones at the end.
func trimBlankEnd(lines []screen.Line) []screen.Line {
	last := screen.Last(lines, func(text string) bool { return text != "" })
	return lines[:last+1]
}

// lastRows returns the last n lines before any blank ones at the end.
func lastRows(lines []screen.Line, n int) []screen.Line {
	lines = trimBlankEnd(lines)
	return lines[max(0, len(lines)-n):]
}

// widestRow returns the width of the widest line, in columns.
func widestRow(lines []screen.Line) int {
	width := 0
	for _, line := range lines {
		width = max(width, ansi.StringWidth(line.Text))
	}
	return width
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

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// isAnswer reports whether a row begins one of the model's answers.
func isAnswer(row screen.Line) bool { return hasAnyPrefix(row.Text, "● ", "• ", "✦ ") }

// hasTurn reports whether any of the rows starts with one of the marks of a turn.
func hasTurn(lines []screen.Line, marks ...string) bool {
	return screen.Last(lines, func(text string) bool { return hasAnyPrefix(strings.TrimSpace(text), marks...) }) >= 0
}

// isSpinning reports whether text begins with a frame of a Braille spinner.
func isSpinning(text string) bool {
	first, _ := utf8.DecodeRuneInString(strings.TrimSpace(text))
	return first >= '⠀' && first <= '⣿'
}
