package top

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/team/dialog"
	"github.com/parley/parley/internal/team/event"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/attention"
	"github.com/parley/parley/internal/work/task"
)

// entry is one row of a list, with all that a key could act on. The zero entry is no row.
type entry struct {
	// id stays the same while the row moves in its list.
	id string
	// cells are its columns. Their text is anyone's.
	cells []span

	// agent is the unit that it is about, or from, if that is listed.
	agent *app.Agent
	work  app.Work
	// taskState is empty unless the entry itself stands for the task in work.
	taskState task.State
	dialog    *dialog.Dialog
	message   *mail.Message
	// isPending is set for a message that waits for approval.
	isPending bool

	item  *attention.Item
	task  *app.TaskSummary
	event *event.Event
}

// identity changes whenever a key on the entry would come to mean something else.
func (e entry) identity() string {
	identity := e.id + " " + strconv.FormatBool(e.isPending) + " " + e.work.Unit.String()
	if e.dialog != nil {
		identity += " " + e.dialog.ID
	}
	return identity
}

func (e entry) hasPane() bool { return e.agent != nil && e.agent.Pane != "" && e.agent.IsOpen }

func (e entry) isLiveSession() bool {
	return e.agent != nil && e.agent.Kind == unit.Session && e.agent.State != unit.Exited
}

// hasWork reports whether there may be a branch to look at and to land.
func (e entry) hasWork() bool {
	switch {
	case e.task != nil:
		return e.task.Branch != ""
	case e.taskState != "":
		return true
	}
	return e.agent != nil && e.agent.Branch != ""
}

// about records the unit that an entry concerns.
func (e *entry) about(s *app.Snapshot, id unit.ID) {
	e.work.Unit = id
	if i := slices.IndexFunc(s.Agents, func(a app.Agent) bool { return a.ID == id }); i >= 0 {
		e.agent = &s.Agents[i]
	}
}

func (e entry) matches(words string) bool {
	var b strings.Builder
	for _, cell := range e.cells {
		b.WriteString(text.Fold(cell.text) + " ")
	}
	return !slices.ContainsFunc(strings.Fields(text.Fold(words)), func(word string) bool { return !strings.Contains(b.String(), word) })
}

// scene is what a view makes its entries from.
type scene struct {
	*app.Snapshot
	now time.Time
	// spansRepositories is set if each row has to name its own.
	spansRepositories bool
}

// age does not count seconds, so that an idle screen is not redrawn.
func age(now, t time.Time) string {
	if now.Sub(t) < time.Minute {
		return "now"
	}
	return text.Age(now.Sub(t))
}

func (s scene) ageCell(t time.Time) span { return span{age(s.now, t), muted} }

// repositoryCell is empty, and so takes no room, while there is only one repository.
func (s scene) repositoryCell(e entry) span {
	if !s.spansRepositories {
		return span{}
	}
	return span{e.work.Repository.Name(), muted}
}

func clock(t time.Time) string { return t.Local().Format("Jan 2 15:04:05") }
