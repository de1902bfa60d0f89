package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/text"
)

// What Aperant and Task Master have in common: tasks with a status, subtasks and dependencies.

func subtaskKeys() []string { return []string{"subtasks", "chunks", "tasks"} }

// status is what becomes of a task or subtask. A word that is not known means that it is open.
type status int

const (
	statusOpen status = iota
	statusDone
	statusCancelled
	statusDeferred
)

func statusOf(o object) status {
	switch strings.ToLower(o.text("status")) {
	case "done", "completed", "complete":
		return statusDone
	case "cancelled", "canceled":
		return statusCancelled
	case "deferred":
		return statusDeferred
	}
	return statusOpen
}

// subtasksOf gives the subtasks under any of their names. One that is not an object becomes a description.
func subtasksOf(o object) []object {
	var subtasks []object
	for _, key := range subtaskKeys() {
		for _, value := range o.list(key) {
			subtask, isObject := value.(object)
			if !isObject {
				subtask.set("description", value)
			}
			if value != nil {
				subtasks = append(subtasks, subtask)
			}
		}
	}
	return subtasks
}

func titleOf(o object) string { return o.text("title", "name", "description") }

// label names a subtask in a note.
func label(o object) string {
	return cmp.Or(strings.TrimSpace(o.text("id")+" "+text.Line(titleOf(o), MaxTitle)), "with no title")
}

// describeSubtasks writes the open subtasks in full and the finished ones by name, and gives the
// open ones. It notes those that it skips.
func (b *builder) describeSubtasks(place string, parent object) (description string, remaining []object) {
	var out strings.Builder
	for _, subtask := range subtasksOf(parent) {
		switch statusOf(subtask) {
		case statusOpen:
			remaining = append(remaining, subtask)
			title := titleOf(subtask)
			out.WriteString("- [ ] " + strings.ReplaceAll(strings.TrimSpace(subtask.text("id")+" "+title), "\n", "\n  ") + "\n")
			writeFields(&out, subtask.filter(func(key string) bool {
				isTitle := slices.Contains([]string{"title", "name", "description"}, key) && title != "" && subtask.text(key) == title
				return key != "id" && key != "status" && !isTitle && !isBookkeeping(key)
			}), "  ")
		case statusDone:
			out.WriteString("- [x] " + label(subtask) + " (already done)\n")
			b.noteOpenSubtasks(place, subtask)
		case statusCancelled, statusDeferred:
			b.note("%s: skipped subtask %s, which is %s", place, label(subtask), subtask.text("status"))
			b.noteOpenSubtasks(place, subtask)
		}
	}
	return out.String(), remaining
}

// noteOpenSubtasks names the open subtasks, at any depth, of something that is skipped.
func (b *builder) noteOpenSubtasks(place string, parent object) {
	for _, subtask := range subtasksOf(parent) {
		if statusOf(subtask) == statusOpen {
			b.note("%s: skipped with its parent, though it is open: subtask %s", place, label(subtask))
		}
		b.noteOpenSubtasks(place, subtask)
	}
}

// node is a task of a file that has dependencies of its own.
type node struct {
	Task
	fields object
	status status
	needs  []*node
	// heldBy is the deferred task that this one waits for, directly or not.
	heldBy *node
}

// link resolves the dependencies that n lists under key. With nothing to wait for, find returns nil and true.
func (n *node) link(key string, find func(reference string) (*node, bool)) error {
	for _, value := range n.fields.list(key) {
		reference, isText := value.(string)
		if !isText {
			return fault.New(fault.Usage, "%s: %q holds something that is not an id", n.Place, key).WithHint("correct the file")
		}
		needed, isKnown := find(strings.TrimSpace(reference))
		if !isKnown {
			return fault.New(fault.Usage, "%s: unknown dependency %q", n.Place, text.Cut(reference, maxID)).
				WithHint("correct or remove it")
		}
		if needed != nil {
			n.needs = append(n.needs, needed)
		}
	}
	return nil
}

// addNodes adds the open nodes, once fill has written their briefs. Cancelled work will never be
// done, so nothing waits for it. Deferred work is still to come, so what needs it is left out too.
func (b *builder) addNodes(nodes []*node, fill func(*node)) error {
	holdBack(nodes)
	for _, n := range nodes {
		switch {
		case n.status == statusDone:
			b.finished++
		case n.status != statusOpen:
			b.setAside++
			b.note("%s: skipped, as it is %s: %s", n.Place, n.fields.text("status"), n.Title)
		case n.heldBy != nil:
			b.note("%s: skipped, as it needs the deferred task %q: %s", n.Place, text.Line(n.heldBy.Title, MaxTitle), n.Title)
		default:
			fill(n)
			n.After = b.openNeeds(n)
			if err := b.add(n.Task); err != nil {
				return err
			}
			continue
		}
		b.noteOpenSubtasks(n.Place, n.fields)
	}
	return nil
}

func (b *builder) openNeeds(n *node) []string {
	var ids, cancelled []string
	for _, needed := range n.needs {
		if needed.status == statusOpen {
			ids = append(ids, needed.ID)
		}
		if needed.status == statusCancelled {
			cancelled = append(cancelled, needed.Title)
		}
	}
	if len(cancelled) > 0 {
		b.note("%s: does not wait for %s, such as %q", n.Place, text.Count(len(cancelled), "cancelled task"), text.Line(cancelled[0], MaxTitle))
	}
	return ids
}

func holdBack(nodes []*node) {
	dependents := map[*node][]*node{}
	var queue []*node
	for _, n := range nodes {
		for _, needed := range n.needs {
			dependents[needed] = append(dependents[needed], n)
		}
		if n.status == statusDeferred {
			queue = append(queue, n)
		}
	}
	for i := 0; i < len(queue); i++ {
		for _, dependent := range dependents[queue[i]] {
			if dependent.heldBy == nil {
				dependent.heldBy = cmp.Or(queue[i].heldBy, queue[i])
				queue = append(queue, dependent)
			}
		}
	}
}
