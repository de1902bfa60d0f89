package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/parley/parley/internal/text"
)

// checklist reads a file in which each section with open items is a task. Outside any section,
// each top-level item is one. What has no checkbox is context.
type checklist struct {
	*builder
	names   *namer
	context strings.Builder
}

func (b *builder) readChecklist(lines []line) error {
	c := checklist{builder: b, names: b.namer("")}
	preamble, sections := split(lines, sectionStarts(lines))
	for len(preamble) > 0 {
		item := preamble[:itemLength(preamble)]
		_, _, title := cutBox(item[0].text)
		if err := c.readPart(bullet().ReplaceAllString(title, ""), item, item); err != nil {
			return err
		}
		preamble = preamble[len(item):]
	}
	var withoutBoxes []string
	for _, s := range sections {
		if !hasBox(s.all) {
			withoutBoxes = append(withoutBoxes, fmt.Sprintf("%s (line %d)", s.head.heading, s.head.number))
		}
		_, _, title := cutBox(s.head.heading)
		if err := c.readPart(title, s.all, s.body); err != nil {
			return err
		}
	}
	if len(withoutBoxes) > 0 {
		b.note("%s is a checklist, so a section with no checkbox is no task, and is given to every worker: %s",
			b.path, strings.Join(withoutBoxes, "; "))
	}
	b.plan.Context = c.context.String()
	return nil
}

// sectionStarts accepts, in the file's order, each heading but the title and those of subsections.
func sectionStarts(lines []line) func(line) bool {
	topHeadings := 0
	for _, l := range lines {
		if l.level == 1 {
			topHeadings++
		}
	}
	const deepestHeading = 6
	deepest := deepestHeading
	isFirst := true
	return func(l line) bool {
		isTitle := isFirst && l.level == 1 && topHeadings == 1
		isFirst = false
		if isTitle || l.level > deepest {
			return false
		}
		deepest = max(l.level, 2)
		return true
	}
}

// readPart reads a section or a top-level item.
func (c *checklist) readPart(title string, all, body []line) error {
	if !hasBox(all) {
		c.context.WriteString(join(all))
		return nil
	}
	_, _, firstItem := cutBox(all[slices.IndexFunc(all, func(l line) bool { return l.box != noBox })].text)
	id := c.names.freshID(titleKey(cmp.Or(title, firstItem)), titleKey(firstItem))
	if !has(all, open) {
		c.finished++
		return nil
	}
	brief := join(body)
	if has(body, ticked) {
		brief = paragraphs("The ticked items are already done. Do the others.", brief)
	}
	return c.add(Task{ID: id, Title: cmp.Or(title, firstItem), Brief: brief, After: c.previous(), Place: c.place(all[0])})
}

var bullet = text.Pattern(`^\s*(?:[*+-]|\d+[.)])\s+`)

func startsItem(l line) bool {
	return !l.isLiteral && (l.box != noBox || bullet().MatchString(l.text))
}

// itemLength counts the lines of the list item that lines begin with. Any other line stands alone.
func itemLength(lines []line) int {
	if !startsItem(lines[0]) {
		return 1
	}
	// A nested item is indented as far as its parent's text, which is at least two columns.
	nested := indent(lines[0].text) + 2
	for i := 1; i < len(lines); i++ {
		l := lines[i]
		continuesText := !lines[i-1].isBlank() && !startsItem(l)
		if !l.isBlank() && !l.isLiteral && !continuesText && indent(l.text) < nested {
			return i
		}
	}
	return len(lines)
}

func indent(s string) int {
	const tabWidth = 4
	columns := 0
	for _, r := range s {
		switch r {
		case ' ', '\u00a0':
			columns++
		case '\t':
			columns += tabWidth - columns%tabWidth
		default:
			return columns
		}
	}
	return columns
}
