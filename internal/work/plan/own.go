package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/text"
)

const taskLevel = 2

func splitOwn(lines []line) (preamble []line, sections []section) {
	return split(lines, func(l line) bool { return l.level <= taskLevel })
}

var (
	// ordinaryWord begins a heading such as "Note: x", and is no id unless an after line names it.
	ordinaryWord = text.Pattern(`^[A-Z][A-Za-z-]+$`)
	// foreignLabel is an id that checklists use too, such as "US1", "3" or "v2.0".
	foreignLabel = text.Pattern(`^(?:[A-Z\d]|v\d)`)
)

// cutID splits a heading of the form "id: title".
func cutID(heading string) (id, title string, ok bool) {
	id, title, hasColon := strings.Cut(heading, ":")
	id = unquote(id)
	isSpaced := title == "" || title[0] == ' ' || title[0] == '\t'
	return id, strings.TrimSpace(title), hasColon && isSpaced && idPattern().MatchString(id)
}

// isOwnFormat tells parley's format, whose briefs may hold checkboxes, from a checklist.
func isOwnFormat(lines []line) bool {
	_, sections := splitOwn(lines)
	sections = slices.DeleteFunc(sections, func(s section) bool { return s.head.level != taskLevel })
	allHaveIDs := true
	allHaveBoxes := true
	for _, s := range sections {
		id, _, hasID := cutID(s.head.heading)
		fields, _ := firstParagraph(s.body)
		hasField := len(fields) > 0 && fields[0].kind == wellFormed
		if hasField || hasID && !foreignLabel().MatchString(id) {
			return true
		}
		allHaveIDs = allHaveIDs && hasID && !ordinaryWord().MatchString(id)
		allHaveBoxes = allHaveBoxes && hasBox(s.all)
	}
	return len(sections) > 0 && (!hasBox(lines) || allHaveIDs && !allHaveBoxes)
}

// readOwn reads parley's format, in which each "##" heading is a task.
func (b *builder) readOwn(lines []line) error {
	preamble, sections := splitOwn(lines)
	names := b.namer("")
	named := namedByAfter(sections)
	titles := map[string]string{} // the place of each heading that has no id
	shared := slices.Clone(preamble)
	for _, s := range sections {
		if s.head.level != taskLevel {
			shared = append(shared, s.all...)
			continue
		}
		task, err := b.readHeading(s.head, names, named, titles)
		if err != nil {
			return err
		}
		if err := b.readBody(&task, s.body); err != nil {
			return err
		}
		if err := b.add(task); err != nil {
			return err
		}
	}
	for _, l := range shared {
		if l.box == open {
			b.note("%s: this open item is in no task, and is only given to every worker as context: %s", b.place(l), l.text)
		}
	}
	b.noteLookalikes(shared)
	b.plan.Context = join(withoutTitle(shared))
	return nil
}

// withoutTitle leaves out the heading that is the plan's title.
func withoutTitle(lines []line) []line {
	start := slices.IndexFunc(lines, func(l line) bool { return !l.isBlank() })
	if start < 0 || lines[start].level != 1 {
		return lines
	}
	rest := lines[start+1:]
	if len(rest) > 0 && rest[0].isUnderline {
		return rest[1:]
	}
	return rest
}

func namedByAfter(sections []section) map[string]bool {
	named := map[string]bool{}
	for _, s := range sections {
		fields, _ := firstParagraph(s.body)
		for _, f := range fields {
			if f.kind != wellFormed || f.key != keyAfter {
				continue
			}
			for _, id := range f.ids() {
				named[id] = true
			}
		}
	}
	return named
}

func (b *builder) readHeading(head line, names *namer, named map[string]bool, titles map[string]string) (Task, error) {
	task := Task{Place: b.place(head)}
	id, title, hasID := cutID(head.heading)
	switch {
	case head.heading == "":
		return Task{}, fault.New(fault.Usage, "%s: the heading is empty", task.Place).WithHint("give the task a title")
	case !hasID || ordinaryWord().MatchString(id) && !named[id]:
		title = head.heading
		if first, isRepeated := titles[title]; isRepeated {
			return Task{}, fault.New(fault.Usage, "%s: duplicate title, first used at %s", task.Place, first).
				WithHint(`give one of them an id, as in "## id: Title"`)
		}
		titles[title] = task.Place
		id = names.freshID(titleKey(title), title)
	case strings.EqualFold(id, noTask):
		return Task{}, fault.New(fault.Usage, "%s: %q cannot be an id, since after gives it a meaning", task.Place, id).WithHint("choose another")
	}
	if err := CheckID(id); err != nil {
		return Task{}, fmt.Errorf("%s: %w", task.Place, err)
	}
	if err := text.Check("the title", title, MaxTitle); err != nil {
		return Task{}, fmt.Errorf("%s: %w", task.Place, err)
	}
	task.ID = id
	task.Title = title
	return task, nil
}

func (b *builder) readBody(task *Task, body []line) error {
	fields, err := b.leadingFields(body)
	if err != nil {
		return err
	}
	task.After = b.previous()
	seen := map[string]bool{}
	for _, f := range fields {
		if seen[f.key] && f.key != keyCheck {
			return fault.New(fault.Usage, "%s: the task has a second %s line", b.place(f.line), f.key).
				WithHint("only check may repeat; after takes several ids, with commas")
		}
		seen[f.key] = true
		apply(task, f)
	}
	if len(fields) > 0 {
		body = body[fields[len(fields)-1].number-body[0].number+1:]
	}
	task.Brief = join(body)
	b.noteLookalikes(body)
	if has(body, ticked) && !has(body, open) {
		b.note("%s: every box in this brief is ticked, but it is still a task; remove it if it is finished", task.Place)
	}
	return nil
}

func apply(task *Task, f field) {
	switch f.key {
	case keyAfter:
		task.After = slices.DeleteFunc(f.ids(), func(id string) bool { return id == noTask })
	case keyCheck:
		task.Checks = append(task.Checks, f.command())
	case keyHarness:
		task.Harness = unquote(f.value)
	case keyAgent:
		task.Agent = unquote(f.value)
	}
}

// leadingFields gives the fields below a heading. Formatters put a blank line there, so fields
// after one count too, unless they could be prose and run on into the brief.
func (b *builder) leadingFields(body []line) ([]field, error) {
	paragraph, isApart := firstParagraph(body)
	count := slices.IndexFunc(paragraph, func(f field) bool { return f.kind != wellFormed })
	if count < 0 {
		count = len(paragraph)
	}
	fields := paragraph[:count]
	rest := paragraph[count:]
	isCertain := !isApart || len(rest) == 0 || slices.ContainsFunc(fields, func(f field) bool { return !f.couldBeProse() })
	for i, f := range rest {
		isMistake := f.kind == malformed || f.kind == restyled && isCertain
		switch {
		case i == 0 && isMistake:
			return nil, b.badField(f)
		case f.kind == wellFormed && isCertain:
			return nil, fault.New(fault.Usage, "%s: this %s line follows line %d, which is not after, check, harness or agent",
				b.place(f.line), f.key, rest[0].number).WithHint("put those lines first, and a blank line before the brief")
		}
	}
	if !isCertain {
		return nil, nil
	}
	return fields, nil
}

func (b *builder) badField(f field) error {
	form := f.key + ": NAME"
	switch f.key {
	case keyAfter:
		form = "after: ID, ID"
	case keyCheck:
		form = "check: COMMAND"
	}
	return fault.New(fault.Usage, "%s: %q is not a valid %s line", b.place(f.line), text.Line(f.text, MaxTitle), f.key).
		WithHint("write %q; if it is part of the brief, reword it", form)
}

// noteLookalikes points out the lines of a text that their writer may have meant as fields.
func (b *builder) noteLookalikes(lines []line) {
	for _, l := range lines {
		if f := parseField(l); f.kind != plainText {
			b.note("%s: read as text, and not as a task's %s line: %s", b.place(l), f.key, l.text)
		}
	}
}
