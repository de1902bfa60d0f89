package plan

import (
	"slices"
	"strings"

	"github.com/parley/parley/internal/text"
)

// box is the state of a line's checkbox.
type box int

const (
	noBox box = iota
	open
	ticked
)

// Checkboxes are found line by line, and more loosely than a renderer finds them: what its writer
// meant as an open item is one, even in raw HTML or with a space missing.
var (
	leadingBox = text.Pattern(`^(?:[\s\p{Zs}>#*+•_–—-]|\d+(?:\.\d+)*[.)]?\s|\d+[.)])*` +
		`(?:\\?\[([\s\p{Zs}]*(?:[xX]|[^\pL\d\s\[\]\\])?\x{fe0f}?[\s\p{Zs}]*)\\?\]|([☐☑☒]))`)
	cellBox = text.Pattern(`\|\s*(?:- )?\[([ xX])\]`)
)

// cutBox gives a line's checkbox, the mark in it, and the text after it.
func cutBox(s string) (state box, mark, rest string) {
	if !strings.ContainsAny(s, "[☐☑☒") {
		return noBox, "", s
	}
	if strings.HasPrefix(strings.TrimSpace(s), "|") {
		return rowBox(s)
	}
	match := leadingBox().FindStringSubmatch(s)
	if match == nil {
		return noBox, "", s
	}
	rest = s[len(match[0]):]
	mark = strings.TrimSpace(strings.ReplaceAll(match[1]+match[2], "\ufe0f", ""))
	isLink := strings.HasPrefix(rest, "(") && mark != ""
	isBare := strings.HasPrefix(strings.TrimSpace(s), "[]") // more often code than a box
	switch {
	case isLink || isBare:
		return noBox, "", s
	case mark == "" || mark == "☐":
		return open, "", strings.TrimSpace(rest)
	case strings.ContainsAny(mark, "xX✓✔✅☑☒"):
		return ticked, "", strings.TrimSpace(rest)
	}
	return open, mark, strings.TrimSpace(rest)
}

// rowBox is cutBox for a table's row, which is open if any cell is.
func rowBox(s string) (state box, mark, rest string) {
	for _, match := range cellBox().FindAllStringSubmatch(s, -1) {
		if match[1] == " " {
			state = open
			break
		}
		state = ticked
	}
	return state, "", strings.Trim(cellBox().ReplaceAllString(s, ""), "| \t")
}

// findBoxes marks the lines that have a checkbox.
func (b *builder) findBoxes(lines []line) {
	var hidden []line
	for i, l := range lines {
		state, mark, _ := cutBox(l.text)
		switch {
		case l.isLiteral && state == open:
			hidden = append(hidden, l)
		case !l.isLiteral:
			lines[i].box = state
			if mark != "" {
				b.note("%s: [%s] is not a tick, so this item counts as open", b.place(l), mark)
			}
		}
	}
	if len(hidden) > 0 {
		b.note("%s: read as text, not as work: %s in code fences, comments or front matter, the first on this line",
			b.place(hidden[0]), text.Count(len(hidden), "open item"))
	}
}

func hasBox(lines []line) bool {
	return slices.ContainsFunc(lines, func(l line) bool { return l.box != noBox })
}

func has(lines []line, state box) bool {
	return slices.ContainsFunc(lines, func(l line) bool { return l.box == state })
}
