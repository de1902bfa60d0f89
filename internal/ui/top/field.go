package top

import (
	"slices"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"

	"github.com/parley/parley/internal/text"
)

// field is one input of a form: a text, or one of some choices.
//
// It stands in for Bubbles' textarea and textinput, which import a clipboard package that searches
// PATH as the program starts. Every hook would pay for that.
type field struct {
	label     string
	isOneLine bool
	typed     []rune
	cursor    int

	choices []string
	chosen  int
}

func (f *field) value() string {
	if len(f.choices) > 0 {
		return f.choices[f.chosen]
	}
	return string(f.typed)
}

func (f *field) insert(s string) {
	if len(f.choices) > 0 {
		return
	}
	s = text.Lines(s)
	if f.isOneLine {
		s = strings.ReplaceAll(s, "\n", " ")
	}
	runes := []rune(s)
	f.typed = slices.Insert(f.typed, f.cursor, runes...)
	f.cursor += len(runes)
}

func (f *field) press(k tea.KeyPressMsg) {
	if len(f.choices) > 0 {
		f.choose(k)
		return
	}
	switch k.String() {
	case "left", "ctrl+b":
		f.cursor = max(f.cursor-1, 0)
	case "right", "ctrl+f":
		f.cursor = min(f.cursor+1, len(f.typed))
	case "up":
		f.moveToLine(f.lineStart(f.cursor) - 1)
	case "down":
		f.moveToLine(f.lineEnd(f.cursor) + 1)
	case "alt+left", "ctrl+left", "alt+b":
		f.cursor = f.wordStart()
	case "home", "ctrl+a":
		f.cursor = f.lineStart(f.cursor)
	case "end", "ctrl+e":
		f.cursor = f.lineEnd(f.cursor)
	case "backspace", "ctrl+h":
		f.remove(max(f.cursor-1, 0), f.cursor)
	case "delete", "ctrl+d":
		f.remove(f.cursor, min(f.cursor+1, len(f.typed)))
	case "ctrl+w", "alt+backspace":
		f.remove(f.wordStart(), f.cursor)
	case "ctrl+u":
		f.remove(f.lineStart(f.cursor), f.cursor)
	case "ctrl+k":
		f.remove(f.cursor, f.lineEnd(f.cursor))
	default:
		f.insert(k.Text)
	}
}

func (f *field) choose(k tea.KeyPressMsg) {
	switch k.String() {
	case "left":
		f.chosen = (f.chosen + len(f.choices) - 1) % len(f.choices)
	case "right", "space":
		f.chosen = (f.chosen + 1) % len(f.choices)
	}
}

func (f *field) remove(from, to int) {
	f.typed = slices.Delete(f.typed, from, to)
	f.cursor = from
}

func (f *field) lineStart(at int) int {
	for at > 0 && f.typed[at-1] != '\n' {
		at--
	}
	return at
}

func (f *field) lineEnd(at int) int {
	for at < len(f.typed) && f.typed[at] != '\n' {
		at++
	}
	return at
}

// moveToLine keeps the cursor's column, in the line that holds a position.
func (f *field) moveToLine(at int) {
	if at >= 0 && at <= len(f.typed) {
		f.cursor = min(f.lineStart(at)+f.cursor-f.lineStart(f.cursor), f.lineEnd(at))
	}
}

func (f *field) wordStart() int {
	at := f.cursor
	for at > 0 && unicode.IsSpace(f.typed[at-1]) {
		at--
	}
	for at > 0 && !unicode.IsSpace(f.typed[at-1]) {
		at--
	}
	return at
}

// rows gives the part of the field, around its cursor, that fits an area.
func (f *field) rows(t *theme, focused *field, area size) []string {
	if len(f.choices) > 0 {
		choice := oneLine(f.value(), area.width)
		if f == focused {
			choice = t.normal[accent].Reverse(true).Render("‹ " + choice + " ›")
		}
		return []string{choice}
	}
	// A paste may be megabytes long, so no more is laid out than can be in view.
	reach := area.width * area.height
	start := max(f.cursor-2*reach, 0) / reach * reach
	before := printable(string(f.typed[start:f.cursor]))
	rest := []rune(printable(string(f.typed[f.cursor:min(f.cursor+reach, len(f.typed))])))
	if len(rest) == 0 || rest[0] == '\n' {
		rest = slices.Insert(rest, 0, ' ')
	}
	under := string(rest[0])
	upToCursor := breakLines(before+under, area.width)
	rows := breakLines(before+string(rest), area.width)
	at := len(upToCursor) - 1
	if f == focused {
		head := strings.TrimSuffix(upToCursor[at], under)
		rows[at] = head + t.normal[plain].Reverse(true).Render(under) + strings.TrimPrefix(rows[at], upToCursor[at])
	}
	first := max(at-area.height+1, 0)
	return rows[first:min(first+area.height, len(rows))]
}

func breakLines(s string, columns int) []string {
	var rows []string
	for line := range strings.SplitSeq(s, "\n") {
		rows = append(rows, breakAnywhere(line, columns)...)
	}
	return rows
}
