package top

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/parley/parley/internal/team/dialog"
	"github.com/parley/parley/internal/text"
)

const (
	// maxBlock is the most bytes of one text that are laid out.
	maxBlock = 256 << 10
	// labelWidth is that of the column of a field's name.
	labelWidth = 12
)

// layout is how a block's text is fitted to the width.
type layout int

const (
	// wrapped breaks between words.
	wrapped layout = iota
	// verbatim keeps every character, and marks a row that continues a line.
	verbatim
	// captured is a pane's screen. It keeps its colours, and each line is cut at the edge.
	captured
	// patch is verbatim in a diff's colours.
	patch
)

// block is one part of a document. Its text is anyone's.
type block struct {
	layout layout
	// label stands before the first row, and the later rows are indented to match.
	label span
	// isQuoted puts a bar before each row, so that none passes for parley's own.
	isQuoted bool
	span
}

// document is what a preview or a confirmation shows.
type document struct {
	title  string
	blocks []block
	// followsEnd keeps the last row in view, until the person scrolls.
	followsEnd bool
}

func (d *document) add(b block) {
	if b.text != "" {
		d.blocks = append(d.blocks, b)
	}
}

func (d *document) say(tone tone, words string) { d.add(block{span: span{words, tone}}) }

func (d *document) field(label string, value span) {
	d.add(block{label: span{label, muted}, span: value})
}

func (d *document) fact(label, value string) { d.field(label, span{text: value}) }

// scope is a field that a person approves.
func (d *document) scope(label, value string) {
	d.add(block{layout: verbatim, label: span{label, muted}, span: span{value, urgent}})
}

func (d *document) quote(layout layout, s string) {
	d.add(block{layout: layout, isQuoted: true, span: span{text: s}})
}

// gap leaves an empty row, unless there is one already.
func (d *document) gap() {
	if len(d.blocks) > 0 && d.blocks[len(d.blocks)-1] != (block{}) {
		d.blocks = append(d.blocks, block{})
	}
}

func (d *document) heading(words string) {
	d.gap()
	d.say(strong, words)
}

// isCut reports whether some of the text is too long to be shown.
func (d document) isCut() bool {
	return slices.ContainsFunc(d.blocks, func(b block) bool { return len(b.text) > maxBlock })
}

// row is one line of the screen. It is printable, and gets its tone only when it is drawn.
type row struct {
	gutter span
	span
}

func (d document) rows(columns int) []row {
	var rows []row
	for _, b := range d.blocks {
		rows = append(rows, b.rows(columns)...)
	}
	for len(rows) > 0 && rows[len(rows)-1].gutter.text+rows[len(rows)-1].text == "" {
		rows = rows[:len(rows)-1]
	}
	return rows
}

func (b block) rows(columns int) []row {
	first, next, continued := b.gutters()
	room := max(columns-width(first), 2)
	var rows []row
	gutter := first
	for line := range strings.SplitSeq(b.printable(), "\n") {
		for _, part := range b.fit(line, room) {
			rows = append(rows, row{gutter: span{gutter, cmp.Or(b.label.tone, muted)}, span: span{part, b.toneOf(line)}})
			gutter = continued
		}
		gutter = next
	}
	if rest := len(b.text) - maxBlock; rest > 0 {
		rows = append(rows, row{span: span{fmt.Sprintf("… and %s more", text.Bytes(int64(rest))), urgent}})
	}
	return rows
}

// gutters stand before the first row, before each later line, and before the rest of a broken line.
func (b block) gutters() (first, next, continued string) {
	switch {
	case b.label.text != "":
		indent := strings.Repeat(" ", labelWidth)
		first = pad(oneLine(b.label.text, labelWidth-1), labelWidth)
		if b.layout == verbatim {
			return first, indent, indent[2:] + "↳ "
		}
		return first, indent, indent
	case b.isQuoted && (b.layout == verbatim || b.layout == patch):
		return "│ ", "│ ", "↳ "
	case b.isQuoted:
		return "│ ", "│ ", "│ "
	}
	return "", "", ""
}

func (b block) printable() string {
	s := strings.TrimSuffix(b.text[:min(len(b.text), maxBlock)], "\n")
	switch b.layout {
	case verbatim:
		return dialog.Show(s)
	case captured:
		return printableScreen(s)
	}
	return printable(s)
}

func (b block) fit(line string, columns int) []string {
	switch b.layout {
	case verbatim:
		return breakInWords(line, columns)
	case patch:
		return breakAnywhere(line, columns)
	case captured:
		return []string{ansi.TruncateWc(line, columns, "")}
	}
	return breakAtSpaces(line, columns)
}

func (b block) toneOf(line string) tone {
	if b.layout != patch {
		return b.tone
	}
	switch {
	case strings.HasPrefix(line, "diff "):
		return strong
	case strings.HasPrefix(line, "@@"):
		return accent
	case strings.HasPrefix(line, "+"):
		return good
	case strings.HasPrefix(line, "-"):
		return bad
	case strings.HasPrefix(line, " "):
		return plain
	}
	return muted
}
