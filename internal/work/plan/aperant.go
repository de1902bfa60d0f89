package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/text"

	"github.com/parley/parley/internal/lists"
)

// phaseNumber matches the beginning of an id such as "phase-2-api", or all of one such as "2".
var phaseNumber = text.Pattern(`(?i)^(?:phase|p)?[ _-]?(\d+(?:\.\d+)*)(?:[ _:-]+|$)`)

func (b *builder) readAperant(root object) error {
	b.plan.Title = root.text("feature", "title", "spec_name")
	// The other fields are mostly Aperant's records of its own runs.
	forWorkers := []string{"workflow_rationale", "notes", "final_acceptance", "acceptance_criteria", "qa_acceptance", "verification_strategy"}
	shared := root.filter(func(key string) bool { return slices.Contains(forWorkers, key) })
	b.plan.Context = paragraphs(root.text("description"), describe(shared))
	nodes, err := b.phases(root)
	if err != nil {
		return err
	}
	if err := linkPhases(nodes); err != nil {
		return err
	}
	if err := b.addNodes(nodes, b.fillPhase); err != nil {
		return err
	}
	if slices.ContainsFunc(b.plan.Tasks, func(task Task) bool { return len(task.Checks) > 0 }) {
		b.note(`a check passes by its exit status alone: its output is not compared with "expected"`)
	}
	return nil
}

func (b *builder) phases(root object) ([]*node, error) {
	values := slices.Clone(root.list("phases"))
	// Subtasks outside any phase make one more.
	if len(subtasksOf(root)) > 0 {
		loose := root.filter(func(key string) bool { return slices.Contains(subtaskKeys(), key) })
		loose.set("id", "subtasks")
		loose.set("name", cmp.Or(b.plan.Title, b.name()))
		values = append(values, loose)
	}
	names := b.namer("")
	var nodes []*node
	for i, value := range values {
		fields, _ := value.(object)
		id := fields.text("id", "phase")
		place := fmt.Sprintf("%s: phase %s", b.path, text.Line(cmp.Or(id, strconv.Itoa(i+1)), maxID))
		title := cmp.Or(titleOf(fields), id)
		if title == "" && len(subtasksOf(fields)) == 0 {
			return nil, fault.New(fault.Usage, "%s has no name and no subtasks", place).WithHint(formatsHint)
		}
		// An inserted phase shifts the numbers, so they are left out.
		key := titleKey(cmp.Or(phaseNumber().ReplaceAllString(id, ""), title))
		detail := title
		if subtasks := subtasksOf(fields); len(subtasks) > 0 {
			detail = titleOf(subtasks[0])
		}
		task := Task{ID: names.freshID(key, detail), Title: title, Place: place}
		nodes = append(nodes, &node{Task: task, fields: fields, status: phaseStatus(fields)})
	}
	return nodes, nil
}

// phaseStatus goes by the subtasks, as Aperant does, unless there are none or the phase was put aside.
func phaseStatus(phase object) status {
	own := statusOf(phase)
	subtasks := subtasksOf(phase)
	switch {
	case len(subtasks) == 0 || own == statusCancelled || own == statusDeferred:
		return own
	case slices.ContainsFunc(subtasks, func(subtask object) bool { return statusOf(subtask) != statusDone }):
		return statusOpen
	}
	return statusDone
}

func linkPhases(nodes []*node) error {
	byID := map[string]*node{}
	for _, n := range nodes {
		id := n.fields.text("id", "phase")
		if first := byID[id]; first != nil && id != "" {
			return duplicate(n.Place, id, fmt.Sprintf("the phase %q", text.Line(first.Title, MaxTitle)))
		}
		byID[id] = n
	}
	byAlias := phaseAliases(nodes)
	find := func(reference string) (*node, bool) {
		n := cmp.Or(byID[reference], byAlias[strings.ToLower(reference)])
		return n, n != nil
	}
	var previous *node
	for _, n := range nodes {
		if n.status != statusOpen {
			continue
		}
		for _, key := range []string{"depends_on", "dependencies"} {
			if err := n.link(key, find); err != nil {
				return err
			}
		}
		saysNothing := !n.fields.has("depends_on") && !n.fields.has("dependencies")
		if saysNothing && previous != nil {
			n.needs = []*node{previous}
		}
		previous = n
	}
	return nil
}

// phaseAliases gives the phases by their numbers and names. One that several phases share gives nil.
func phaseAliases(nodes []*node) map[string]*node {
	byAlias := map[string]*node{}
	for _, n := range nodes {
		aliases := []string{strings.ToLower(n.fields.text("name"))}
		if match := phaseNumber().FindStringSubmatch(n.fields.text("phase", "id")); match != nil {
			aliases = append(aliases, match[1], "phase-"+match[1])
		}
		for _, alias := range lists.Union(aliases) {
			_, isShared := byAlias[alias]
			byAlias[alias] = n
			if isShared {
				byAlias[alias] = nil
			}
		}
	}
	return byAlias
}

func (b *builder) fillPhase(n *node) {
	subtasks, remaining := b.describeSubtasks(n.Place, n.fields)
	written := append(subtaskKeys(), "id", "phase", "name", "type", "status", "depends_on", "dependencies")
	description := n.fields.text("description")
	if description != "" {
		written = append(written, "description")
	}
	n.Brief = paragraphs(description, describe(n.fields, written...), subtasks)
	for _, part := range append(remaining, n.fields) {
		for _, value := range part.list("verification") {
			verification, _ := value.(object)
			kind := strings.ToLower(verification.text("type"))
			command, isPortable := b.portable(verification.text("command", "run"))
			switch {
			case kind == "command" && !isPortable:
				b.note("%s: this command is tied to a directory outside the task's worktree, so it is no check and is left to the worker: %s",
					n.Place, command)
			case kind == "command" && command != "":
				n.Checks = append(n.Checks, command)
			case kind != "none":
				b.note("%s: parley cannot check the verification of %s, which is left to the worker", n.Place, label(part))
			}
		}
	}
}

var (
	leadingCd  = text.Pattern(`^cd\s+["']?`)
	absoluteCd = text.Pattern(`(?:^|[\s;&|("'])cd\s+["']?(?:[/~]|\$\{?HOME|[A-Za-z]:[/\\])`)
	separator  = text.Pattern("[\\s\"'`=:;&|()<>]")
	// withinCheckout may follow a checkout's path. Aperant's own worktrees are in hidden folders.
	withinCheckout = text.Pattern(`^(?:/[^.]|/?(?:["'\s;&]|$))`)
)

// portable gives a command that tests the directory it is run in. Aperant often begins one with
// "cd /path/to/checkout", after which it would pass or fail whatever the task had done.
func (b *builder) portable(command string) (string, bool) {
	cd := leadingCd().FindString(command)
	for _, root := range b.checkouts {
		rest, entersCheckout := strings.CutPrefix(command, cd+root)
		if cd != "" && entersCheckout && withinCheckout().MatchString(rest) {
			command = cd + "." + rest
		}
	}
	// With the shell's punctuation as spaces, a path is between two of them.
	spaced := func(s string) string { return " " + separator().ReplaceAllString(s, " ") }
	bare := spaced(command) + " "
	namesCheckout := slices.ContainsFunc(b.checkouts, func(root string) bool {
		return strings.Contains(bare, spaced(root)+"/") || strings.Contains(bare, spaced(root)+" ")
	})
	return command, !namesCheckout && !absoluteCd().MatchString(command)
}
