package top

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/attention"
	"github.com/parley/parley/internal/work/task"
)

func needEntries(s scene) []entry {
	entries := make([]entry, len(s.Needs))
	for i := range s.Needs {
		entries[i] = needEntry(s, &s.Needs[i])
	}
	return entries
}

func needEntry(s scene, item *attention.Item) entry {
	e := entry{id: item.ID, item: item, dialog: item.Dialog, message: item.Message, isPending: item.Kind == attention.Approval}
	e.work = app.Work{Repository: item.Repository, Task: item.Task}
	e.about(s.Snapshot, item.UnitID)
	who := cmp.Or(item.Unit, item.Task)
	if item.Kind == attention.StuckTask {
		e.taskState = task.Stuck
		who = item.Task
	}
	e.cells = []span{kindLabel(item.Kind), {who, strong}, s.repositoryCell(e), s.ageCell(item.Since.UTC()), {text: summaryOf(e)}}
	return e
}

// summaryOf prefers, for a dialog, the line that begins with the command.
func summaryOf(e entry) string {
	if e.dialog != nil && e.agent != nil && e.agent.Waiting != "" {
		return strings.TrimPrefix(e.agent.Waiting, "permission to use ")
	}
	return e.item.Summary
}

func kindLabel(kind attention.Kind) span {
	switch kind {
	case attention.Dialog:
		return span{"allow?", urgent}
	case attention.Approval:
		return span{"approve?", urgent}
	case attention.Question:
		return span{"question", accent}
	case attention.StuckTask:
		return span{"stuck", bad}
	case attention.Crash:
		return span{"crashed", bad}
	case attention.FailedJob:
		return span{"failed", bad}
	}
	return span{string(kind), bad}
}

func needsBadge(s *app.Snapshot) span {
	if len(s.Needs) == 0 {
		return span{}
	}
	return span{strconv.Itoa(len(s.Needs)), urgent}
}

func previewNeed(e entry, more detail) document {
	switch {
	case e.dialog != nil:
		return previewAgent(e, more)
	case e.taskState != "":
		return previewTask(e, more)
	case e.message != nil:
		return previewMail(e, more)
	}
	d := document{title: e.item.Unit}
	d.quote(wrapped, e.item.Summary)
	d.gap()
	d.fact("Next", e.item.Next)
	return d
}

func noNeeds(s *app.Snapshot) document {
	d := emptyNote("Nothing needs you.", "Dialogs, requests for approval, questions, stuck tasks, crashes and failed jobs come here.")
	busy := 0
	for _, agent := range s.Agents {
		if agent.State == unit.Busy {
			busy++
		}
	}
	d.gap()
	d.say(plain, fmt.Sprintf("%s at work, %s.", text.Count(busy, "agent"), text.Count(s.Unread, "unread message")))
	addProblem(&d, s.InboxProblem)
	return d
}

// arrivals tracks the items that have come since the dashboard opened.
type arrivals struct {
	// loads counts the snapshots, and firstLoad has for each item the one that brought it.
	loads     int
	firstLoad map[string]int
	// unseen has the ids of those that have yet to be on the screen.
	unseen map[string]bool
}

// admit sorts the latest arrivals to the top, and reports whether any has just come. The others
// keep their order of urgency.
func (a *arrivals) admit(items []attention.Item) (hasNew bool) {
	a.loads++
	firstLoad := map[string]int{}
	unseen := map[string]bool{}
	for _, item := range items {
		firstLoad[item.ID] = cmp.Or(a.firstLoad[item.ID], a.loads)
		isNew := a.loads > 1 && firstLoad[item.ID] == a.loads
		if isNew || a.unseen[item.ID] {
			unseen[item.ID] = true
		}
		hasNew = hasNew || isNew
	}
	a.firstLoad = firstLoad
	a.unseen = unseen
	slices.SortStableFunc(items, func(x, y attention.Item) int { return cmp.Compare(firstLoad[y.ID], firstLoad[x.ID]) })
	return hasNew
}

// banner names the latest item that has not been on the screen, or is empty.
func (a *arrivals) banner(s *app.Snapshot) string {
	i := slices.IndexFunc(s.Needs, func(item attention.Item) bool { return a.unseen[item.ID] })
	if i < 0 {
		return ""
	}
	e := needEntry(scene{Snapshot: s}, &s.Needs[i])
	return fmt.Sprintf("● %d new in Needs you: %s %s %s", len(a.unseen), kindLabel(e.item.Kind).text, e.item.Unit, summaryOf(e))
}
