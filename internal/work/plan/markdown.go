package plan

import (
	"slices"
	"strings"
)

// line is one line of Markdown, and what it is.
type line struct {
	text        string
	number      int
	isLiteral   bool // in a code fence, an HTML comment or the front matter
	isUnderline bool // of the heading above it
	level       int  // of its heading, or 0
	heading     string
	box         box
}

func (l line) isBlank() bool { return strings.TrimSpace(l.text) == "" }

func join(lines []line) string {
	var joined strings.Builder
	for _, l := range lines {
		joined.WriteString(l.text)
		joined.WriteByte('\n')
	}
	return joined.String()
}

func (b *builder) place(l line) string { return linePlace(b.path, l.number) }

func (b *builder) readMarkdown(content string, options Options) error {
	if err := b.requireNoTag(options); err != nil {
		return err
	}
	lines, err := b.scan(content)
	if err != nil {
		return err
	}
	b.findBoxes(lines)
	first := slices.IndexFunc(lines, func(l line) bool { return l.level > 0 })
	if first >= 0 && lines[first].level == 1 {
		b.plan.Title = lines[first].heading
	}
	if isOwnFormat(lines) {
		return b.readOwn(lines)
	}
	if !hasBox(lines) {
		return b.unrecognised(`it has no "## " heading and no checkbox`)
	}
	return b.readChecklist(lines)
}

// section is a heading and what stands under it.
type section struct {
	head line
	body []line // without the heading's underline
	all  []line
}

// split cuts lines before each heading that startsSection accepts.
func split(lines []line, startsSection func(line) bool) (preamble []line, sections []section) {
	var starts []int
	for i, l := range lines {
		if l.level > 0 && startsSection(l) {
			starts = append(starts, i)
		}
	}
	starts = append(starts, len(lines))
	for i, start := range starts[:len(starts)-1] {
		all := lines[start:starts[i+1]]
		body := all[1:]
		if len(body) > 0 && body[0].isUnderline {
			body = body[1:]
		}
		sections = append(sections, section{head: all[0], body: body, all: all})
	}
	return lines[:starts[0]], sections
}
