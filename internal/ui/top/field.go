package top

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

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
	// killed is what ctrl+y puts back.
	killed string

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

// press takes readline's keys. columns is the width at which the text is broken into rows.
func (f *field) press(k tea.KeyPressMsg, columns int) {
	if len(f.choices) > 0 {
		f.choose(k)
		return
	}
	switch k.String() {
	case "left", "ctrl+b":
		f.cursor = f.previous(f.cursor)
	case "right", "ctrl+f":
		f.cursor = f.next(f.cursor)
	case "up", "ctrl+p":
		f.cursor = f.above(columns)
	case "down", "ctrl+n":
		f.cursor = f.below(columns)
	case "alt+left", "ctrl+left", "alt+b":
		f.cursor = f.wordStart()
	case "alt+right", "ctrl+right", "alt+f":
		f.cursor = f.wordEnd()
	case "home", "ctrl+a":
		f.cursor = f.lineStart(f.cursor)
	case "end", "ctrl+e":
		f.cursor = f.lineEnd(f.cursor)
	case "backspace", "shift+backspace", "ctrl+h":
		f.remove(f.previous(f.cursor), f.cursor)
	case "delete", "ctrl+d":
		f.remove(f.cursor, f.next(f.cursor))
	case "ctrl+w", "alt+backspace", "ctrl+backspace":
		f.kill(f.wordStart(), f.cursor)
	case "alt+d":
		f.kill(f.cursor, f.wordEnd())
	case "ctrl+u":
		f.kill(f.lineStart(f.cursor), f.cursor)
	case "ctrl+k":
		f.kill(f.cursor, f.lineEnd(f.cursor))
	case "ctrl+y":
		f.insert(f.killed)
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

func (f *field) kill(from, to int) {
	if from < to {
		f.killed = string(f.typed[from:to])
		f.remove(from, to)
	}
}

func (f *field) paddedLabel() string {
	if f.label == "" {
		return ""
	}
	return pad(f.label, labelWidth)
}

// room is the most of a form's inside that the field's text may take.
func (f *field) room(inside size) size {
	return size{width: max(inside.width-width(f.paddedLabel()), 2), height: max(inside.height/2, 1)}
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
	end := min(f.cursor+reach, len(f.typed))
	rest := printable(string(f.typed[f.cursor:end]))
	if rest == "" || rest[0] == '\n' {
		rest = " " + rest
	}
	under, _ := ansi.FirstGraphemeCluster(rest, ansi.WcWidth)
	upToCursor := breakLines(before+under, area.width)
	rows := breakLines(before+rest, area.width)
	at := len(upToCursor) - 1
	if f == focused {
		under = under[max(len(under)-len(upToCursor[at]), 0):] // A row may begin inside it.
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
