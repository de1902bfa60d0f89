package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/text"
)

const defaultTag = "master"

// findTags gives the objects that hold a list of tasks, by tag. A file from before tags has only
// the default one. Files written by hand also have tags under "tags", and tags that are bare lists.
func findTags(root object) object {
	var tags object
	add := func(name string, list object) {
		for tags.has(name) {
			name = "other-" + name
		}
		tags.set(name, list)
	}
	wrapper, _ := root.values["tags"].(object)
	for _, holder := range []object{root, wrapper} {
		for _, key := range holder.keys {
			if list := taskList(holder, key); list.has("tasks") {
				add(key, list)
			}
		}
	}
	if _, isList := root.values["tasks"].([]any); isList {
		add(defaultTag, root)
	}
	return tags
}

// taskList gives the object under a key, or makes one of a bare list of tasks.
func taskList(holder object, key string) object {
	list, _ := holder.values[key].(object)
	values, _ := holder.values[key].([]any)
	hasTask := slices.ContainsFunc(values, func(value any) bool {
		task, _ := value.(object)
		return task.has("id") && task.has("title") && task.has("status")
	})
	if hasTask && !slices.Contains(subtaskKeys(), key) {
		list.set("tasks", values)
	}
	return list
}

func (b *builder) chooseTag(tags object, wanted string) (string, error) {
	if wanted == "" && len(tags.keys) == 1 {
		return tags.keys[0], nil
	}
	tag := cmp.Or(wanted, defaultTag)
	if !tags.has(tag) {
		return "", fault.New(fault.Usage, "%s has no tag %q; its tags are %s", b.path, tag, text.Line(strings.Join(tags.keys, ", "), maxNote)).
			WithHint("choose one with --tag")
	}
	return tag, nil
}

func (b *builder) readTaskMaster(tags object, options Options) error {
	tag, err := b.chooseTag(tags, options.Tag)
	if err != nil {
		return err
	}
	b.plan.Tag = tag
	b.noteOtherTags(tags, tag)
	list, _ := tags.values[tag].(object)
	metadata, _ := list.values["metadata"].(object)
	b.plan.Title = cmp.Or(metadata.text("projectName"), "Task Master: "+tag)

	tasks := taskMasterList{byID: map[string]*node{}, subtasks: map[string]subtaskOwner{}}
	names := b.namer(tag)
	for i, value := range list.list("tasks") {
		fields, _ := value.(object)
		id := fields.text("id")
		if id == "" {
			return fault.New(fault.Usage, "%s: entry %d of the tasks has no id", b.path, i+1).WithHint(formatsHint)
		}
		place := fmt.Sprintf("%s: task %s", b.path, text.Line(id, maxID))
		if tasks.byID[id] != nil {
			return duplicate(fmt.Sprintf("%s: entry %d of the tasks", b.path, i+1), id, place)
		}
		task := Task{ID: names.freshID(id, id), Title: titleOf(fields), Place: place}
		tasks.add(id, &node{Task: task, fields: fields, status: statusOf(fields)})
	}
	for _, n := range tasks.nodes {
		if n.status != statusOpen {
			continue
		}
		if err := n.link("dependencies", func(reference string) (*node, bool) { return tasks.find(n, reference) }); err != nil {
			return err
		}
	}
	return b.addNodes(tasks.nodes, b.fillTaskMaster)
}

func (b *builder) fillTaskMaster(n *node) {
	subtasks, _ := b.describeSubtasks(n.Place, n.fields)
	written := append(subtaskKeys(), "id", "title", "status", "dependencies")
	var prose []string
	for _, key := range []string{"description", "details"} {
		if value := n.fields.text(key); value != "" {
			prose = append(prose, value)
			written = append(written, key)
		}
	}
	n.Brief = paragraphs(append(prose, describe(n.fields, written...), subtasks)...)
}

func (b *builder) noteOtherTags(tags object, chosen string) {
	for _, tag := range tags.keys {
		list, _ := tags.values[tag].(object)
		count := 0
		for _, task := range subtasksOf(list) {
			if statusOf(task) == statusOpen {
				count++
			}
		}
		if tag != chosen && count > 0 {
			b.note("not read: the tag %q, with %s; import it with --tag", tag, text.Count(count, "open task"))
		}
	}
}

// taskMasterList finds tasks by the file's ids.
type taskMasterList struct {
	nodes    []*node
	byID     map[string]*node
	subtasks map[string]subtaskOwner // by ids such as "3.2"
}

type subtaskOwner struct {
	task   *node
	isDone bool // the subtask, and any other with its id
}

func (l *taskMasterList) add(id string, n *node) {
	l.nodes = append(l.nodes, n)
	l.byID[id] = n
	for _, subtask := range subtasksOf(n.fields) {
		reference := id + "." + strings.TrimPrefix(subtask.text("id"), id+".")
		earlier, isRepeated := l.subtasks[reference]
		l.subtasks[reference] = subtaskOwner{task: n, isDone: statusOf(subtask) == statusDone && (!isRepeated || earlier.isDone)}
	}
}

// find gives the task that a dependency makes another wait for. For a subtask that is its parent.
func (l *taskMasterList) find(from *node, reference string) (*node, bool) {
	if n := l.byID[reference]; n != nil {
		return n, true
	}
	owner, isKnown := l.subtasks[reference]
	if owner.isDone || owner.task == from {
		return nil, true
	}
	return owner.task, isKnown
}
