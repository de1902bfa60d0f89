// Package screen is what a pane shows. A multiplexer makes a Screen and a
// harness reads it, and neither knows the other.
package screen

import (
	"slices"
	"strings"
)

// Screen is a pane's visible text.
type Screen struct {
	Title  string
	Cursor Cursor
	Width  int // in columns, or 0 if it does not say
	Lines  []Line
	// ANSI is the text as it was captured, with its escape sequences.
	ANSI string
}

// Cursor is where the program has left the terminal's cursor, counting from 0.
type Cursor struct {
	Known       bool // not every multiplexer says
	Row, Column int
	Visible     bool
}

// Line is one row, with no-break spaces made plain and none at its end.
type Line struct {
	Text string
	// Solid is Text without its dim parts. Programs draw placeholders and
	// suggestions dim, and what a person typed solid.
	Solid string
}

// Parse reads text with ANSI styling, a row to a line.
func Parse(ansi string) Screen {
	s := Screen{ANSI: ansi}
	dim := false // Styles carry over from row to row.
	for row := range strings.Lines(ansi) {
		var text, solid strings.Builder
		for row != "" {
			run, sequence, _ := strings.Cut(row, "\x1b")
			text.WriteString(run)
			if !dim {
				solid.WriteString(run)
			}
			row, dim = skip(sequence, dim)
		}
		s.Lines = append(s.Lines, Line{tidy(text.String()), tidy(solid.String())})
	}
	return s
}

func tidy(row string) string {
	return strings.TrimRight(strings.ReplaceAll(row, "\u00a0", " "), " \r\n")
}

// skip passes over the sequence that s starts with, less its ESC.
func skip(s string, dim bool) (rest string, nowDim bool) {
	switch {
	case strings.HasPrefix(s, "["):
		end := 1 + strings.IndexFunc(s[1:], func(r rune) bool { return r >= '@' && r <= '~' })
		if s[end] == 'm' {
			dim = restyle(strings.Split(s[1:end], ";"), dim)
		}
		return s[end+1:], dim
	case strings.HasPrefix(s, "]"): // a link or title, up to BEL or the next ESC
		if end := strings.IndexAny(s, "\a\x1b"); end >= 0 {
			return strings.TrimPrefix(s[end:], "\a"), dim
		}
		return "", dim
	}
	return strings.TrimPrefix(s, `\`), dim
}

func restyle(codes []string, dim bool) bool {
	for i := 0; i < len(codes); i++ {
		switch codes[i] {
		case "", "0", "22":
			dim = false
		case "2":
			dim = true
		case "38", "48", "58": // a colour, whose numbers are not styles
			if i += 2; i <= len(codes) && codes[i-1] == "2" {
				i += 2
			}
		}
	}
	return dim
}

// String is the screen as plain text.
func (s Screen) String() string { return Join(s.Lines) }

// Join is the lines as plain text, without blank ones at the end.
func Join(lines []Line) string {
	var b strings.Builder
	for _, line := range lines {
		b.WriteString(line.Text + "\n")
	}
	return strings.TrimRight(b.String(), "\n")
}

// Last finds the last of the lines that match, or gives -1.
func Last(lines []Line, match func(string) bool) int {
	for i, line := range slices.Backward(lines) {
		if match(line.Text) {
			return i
		}
	}
	return -1
}

// Has reports whether any of the lines holds any of the phrases.
func Has(lines []Line, phrases ...string) bool {
	return Last(lines, func(text string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
	}) >= 0
}
