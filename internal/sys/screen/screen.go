// Package screen holds the text that a pane shows. A multiplexer captures a Screen and
// a harness reads it, so neither needs to know the other.
package screen

import (
	"slices"
	"strings"
)

// Screen is a pane's visible text.
type Screen struct {
	Title  string
	Cursor Cursor
	Width  int // in columns, or 0 if the multiplexer does not report it
	Lines  []Line
	// ANSI is the text as it was captured, with its escape sequences.
	ANSI string
}

// Cursor is where the program has left the terminal's cursor, counting from 0.
type Cursor struct {
	Known       bool // false if the multiplexer does not report the cursor
	Row, Column int
	Visible     bool
}

// Line is one row. No-break spaces become plain ones, and trailing spaces are removed.
type Line struct {
	Text string
	// Solid is Text without its dim parts. Programs draw placeholders and
	// suggestions dim, and what a person typed solid.
	Solid string
}

// String returns the screen as plain text.
func (s Screen) String() string { return Join(s.Lines) }

// Join returns the lines as plain text, without trailing blank lines.
func Join(lines []Line) string {
	var b strings.Builder
	for _, line := range lines {
		b.WriteString(line.Text + "\n")
	}
	return strings.TrimRight(b.String(), "\n")
}

// Squeeze removes all white space, so that text can be compared however a screen has wrapped and padded it.
func Squeeze(s string) string { return strings.Join(strings.Fields(s), "") }

// Last returns the index of the last line that matches, or -1.
func Last(lines []Line, match func(string) bool) int {
	for i, line := range slices.Backward(lines) {
		if match(line.Text) {
			return i
		}
	}
	return -1
}

// Has reports whether any of the lines contains any of the phrases.
func Has(lines []Line, phrases ...string) bool {
	for _, line := range lines {
		for _, phrase := range phrases {
			if strings.Contains(line.Text, phrase) {
				return true
			}
		}
	}
	return false
}
