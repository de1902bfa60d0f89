// Package plan reads a plan file into tasks: parley's own Markdown, a checklist, or the JSON of
// Aperant or Task Master. It never changes the file, and knows no hub.
//
// Every open item of a file ends up in a task's brief or in a note. Where a line could be read in
// two ways that would run different commands, or run tasks in another order, the file is refused.
package plan

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/text"

	"github.com/parley/parley/internal/lists"
)

// Options says which part of a file to read.
type Options struct {
	// Tag chooses among the lists of a Task Master file. Any other file is refused if it is set.
	Tag string
	// Checkouts are the roots of the repository that is to do the work. No check may be tied to one.
	Checkouts []string
}

// Plan is the open work of one file.
type Plan struct {
	Title      string
	IsUntitled bool     // the file gives no title, so Title is its name
	Tag        string   // the Task Master list that was read, whether or not it was named
	Context    string   // text that every worker is given
	Tasks      []Task   // the open ones, in the file's order
	Notes      []string // for the person: what was skipped, and what cannot be checked. Each is one clean line.
}

// Task is one worker's job.
type Task struct {
	ID, Title, Brief string
	// After holds ids, without those of finished tasks. In parley's own format it may name a
	// task that is not in the file.
	After          []string
	Checks         []string
	Harness, Agent string
	Place          string // "plan.md:12" or "tasks.json: task 7", for errors
}

// Read reads the plan at path. It leaves cycles, and dependencies on tasks outside the file, to its caller.
func Read(path string, options Options) (Plan, error) {
	content, err := readText(path)
	if err != nil {
		return Plan{}, err
	}
	from, err := identify(path)
	if err != nil {
		return Plan{}, cannotRead(path, err)
	}
	return parse(from, content, options)
}

// source says where a plan's text came from.
type source struct {
	path     string // as it was given, for messages
	identity string // the same wherever the repository is checked out, for ids
	root     string // of the checkout that holds it, if any
}

// builder collects a plan, and holds every format to the same rules.
type builder struct {
	source
	plan         Plan
	checkouts    []string
	placeOf      map[string]string // by id
	finished     int
	setAside     int // tasks that are skipped, though not finished
	dependencies int
}

func parse(from source, content string, options Options) (Plan, error) {
	if strings.TrimSpace(content) == "" {
		return Plan{}, fault.New(fault.Usage, "%s is empty", from.path).WithHint(formatsHint)
	}
	b := &builder{source: from, placeOf: map[string]string{}}
	b.checkouts = slices.DeleteFunc(append([]string{from.root}, options.Checkouts...), func(root string) bool { return root == "" })
	read := b.readMarkdown
	if isJSON(from.path, content) {
		read = b.readJSON
	}
	if err := read(content, options); err != nil {
		return Plan{}, err
	}
	return b.finish()
}

const formatsHint = `give Markdown with a "## " heading for each task, a checklist, ` +
	"Aperant's implementation_plan.json or Task Master's tasks.json"

func (b *builder) unrecognised(reason string) error {
	return fault.New(fault.Usage, "%s is not a plan: %s", b.path, reason).WithHint(formatsHint)
}

func (b *builder) requireNoTag(options Options) error {
	if options.Tag == "" {
		return nil
	}
	return fault.New(fault.Usage, "%s is not a Task Master file, so it has no tags", b.path).WithHint("leave out --tag")
}

// add appends an open task. A title that is too long is cut, and kept whole in the brief.
func (b *builder) add(task Task) error {
	if len(b.plan.Tasks) == MaxTasks {
		return fault.New(fault.Usage, "%s: the plan is over the limit of %d open tasks", task.Place, MaxTasks).WithHint(splitHint)
	}
	if first, isTaken := b.placeOf[task.ID]; isTaken {
		return duplicate(task.Place, task.ID, first)
	}
	whole := task.Title
	task.Title = cmp.Or(text.Line(whole, MaxTitle), task.ID)
	task.Brief = trimBlankLines(task.Brief)
	wasCut := strings.HasSuffix(task.Title, "…")
	if wasCut && !strings.Contains(task.Brief, whole) {
		task.Brief = paragraphs(whole, task.Brief)
	}
	task.After = lists.Union(task.After)
	task.Checks = lists.Union(task.Checks)
	b.dependencies += len(task.After)
	if b.dependencies > maxDependencies {
		return fault.New(fault.Usage, "%s: the plan is over the limit of %d dependencies", task.Place, maxDependencies).
			WithHint("leave out those that others imply")
	}
	if err := checkTask(task); err != nil {
		return err
	}
	b.placeOf[task.ID] = task.Place
	b.plan.Tasks = append(b.plan.Tasks, task)
	return nil
}

func duplicate(place, id, first string) error {
	return fault.New(fault.Usage, "%s: duplicate id %q, first used at %s", place, text.Cut(id, maxID), first).
		WithHint("give each task an id of its own")
}

// previous is the After of a task that follows the open task before it.
func (b *builder) previous() []string {
	if len(b.plan.Tasks) == 0 {
		return nil
	}
	return []string{b.plan.Tasks[len(b.plan.Tasks)-1].ID}
}

func (b *builder) note(format string, args ...any) {
	b.plan.Notes = append(b.plan.Notes, text.Line(fmt.Sprintf(format, args...), maxNote))
}

func (b *builder) finish() (Plan, error) {
	if b.finished > 0 {
		b.note("skipped %s", text.Count(b.finished, "finished task"))
	}
	// A plan with no open task is still read, so that importing it again drops what has since been done by hand.
	if len(b.plan.Tasks)+b.finished+b.setAside == 0 {
		const shown = 20
		lines := append([]string{b.path + " has no tasks"}, b.plan.Notes[:min(shown, len(b.plan.Notes))]...)
		if len(b.plan.Notes) > shown {
			lines = append(lines, "and "+text.Count(len(b.plan.Notes)-shown, "more note"))
		}
		return Plan{}, fault.New(fault.Usage, "%s", strings.Join(lines, "\n")).WithHint("add a task to it")
	}
	if len(b.plan.Tasks) == 0 {
		b.note("%s has no open tasks", b.path)
	}
	b.plan.IsUntitled = strings.TrimSpace(b.plan.Title) == ""
	b.plan.Title = text.Line(cmp.Or(strings.TrimSpace(b.plan.Title), b.name(), filepath.Base(b.path)), MaxTitle)
	b.plan.Context = trimBlankLines(b.plan.Context)
	if err := checkContext(b.path, b.plan.Context); err != nil {
		return Plan{}, err
	}
	return b.plan, nil
}

// trimBlankLines keeps the first line's indent, which has a meaning in Markdown.
func trimBlankLines(s string) string {
	s = strings.TrimRight(s, " \t\n")
	leading := s[:len(s)-len(strings.TrimLeft(s, " \t\n"))]
	return s[strings.LastIndexByte(leading, '\n')+1:]
}

// paragraphs joins the parts that are not blank.
func paragraphs(parts ...string) string {
	var kept []string
	for _, part := range parts {
		if trimmed := trimBlankLines(part); trimmed != "" {
			kept = append(kept, trimmed)
		}
	}
	return strings.Join(kept, "\n\n")
}
