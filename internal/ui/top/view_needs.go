package top

import (
	"fmt"
	"strconv"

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
	if item.Kind == attention.StuckTask {
		e.taskState = task.Stuck
	}
	e.cells = []span{kindLabel(*item), {item.About(), strong}, s.repositoryCell(e), s.ageCell(item.Since.UTC()), {text: item.Summary}}
	return e
}

func kindLabel(item attention.Item) span {
	switch item.Kind {
	case attention.Dialog:
		if !item.Dialog.Answerable {
			return span{"dialog", urgent}
		}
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
	return span{string(item.Kind), bad}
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
