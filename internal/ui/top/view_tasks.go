package top

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/work/task"
)

func taskEntries(s scene) []entry {
	entries := make([]entry, len(s.Tasks))
	for i := range s.Tasks {
		t := &s.Tasks[i]
		e := entry{id: fmt.Sprint(t.Key), task: t, taskState: t.State, work: app.Work{Repository: t.Repository, Task: t.ID}}
		if t.Unit != "" {
			e.about(s.Snapshot, t.Holder)
		}
		e.cells = []span{taskLabel(t.State), {t.ID, strong}, s.repositoryCell(e), s.ageCell(t.Since), {text: t.Title}}
		entries[i] = e
	}
	return entries
}

func taskLabel(state task.State) span {
	label := span{text: string(state)}
	switch state {
	case task.Stuck:
		label.tone = bad
	case task.Submitted:
		label.tone = accent
	case task.Working:
		label.tone = good
	case task.Waiting, task.Landed:
		label.tone = muted
	}
	return label
}

func previewTask(e entry, more detail) document {
	d := document{title: "Task " + e.work.Task}
	t := more.task
	if t == nil && e.task != nil {
		t = &e.task.Row
	}
	if t == nil {
		addProblem(&d, more.problem)
		return d
	}
	d.field("Title", span{t.Title, strong})
	d.field("State", taskLabel(t.State))
	d.fact("Reason", t.Reason)
	d.fact("Worker", t.Unit)
	d.fact("Branch", t.Branch)
	d.fact("After", strings.Join(t.After, ", "))
	if t.Attempts > 1 {
		d.fact("Attempts", strconv.Itoa(t.Attempts))
	}
	d.fact("Tokens", describeUsage(t.Usage))
	for _, command := range t.Checks {
		d.fact("Check", command)
	}
	addHistory(&d, t.History)
	if t.Brief != "" {
		d.heading("Brief")
		d.quote(wrapped, t.Brief)
	}
	addProblem(&d, more.problem)
	return d
}

func addHistory(d *document, history []task.Entry) {
	if len(history) > 0 {
		d.heading("History")
	}
	for _, step := range history {
		at, _ := time.Parse(time.RFC3339, step.At) // The hub wrote it.
		words := strings.TrimSuffix(strings.TrimSpace(step.Unit+" "+string(step.Step))+": "+step.Detail, ": ")
		d.fact(at.Local().Format("Mon 15:04"), words)
		for _, check := range step.Checks {
			if check.Passed {
				d.field(" ", span{"passed: " + check.Command, good})
			} else {
				d.field(" ", span{"failed: " + check.Command, bad})
			}
			d.quote(wrapped, check.Output)
		}
	}
}

func noTasks(*app.Snapshot) document {
	return emptyNote("No tasks are open.", "Add one with parley task add, or a whole plan with parley task import. Then: parley task run")
}
