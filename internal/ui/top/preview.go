package top

import (
	"context"
	"fmt"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/work/land"
	"github.com/parley/parley/internal/work/task"
)

const (
	// A screen is read again soon while it is changing, and seldom while it is not.
	movingScreenInterval = 400 * time.Millisecond
	stillScreenInterval  = 3 * time.Second
	// workInterval is how often a diff or a task's history is read again.
	workInterval = 10 * time.Second
)

// request names what a preview needs beyond its entry. At most one thing is asked for.
type request struct {
	message mail.ID
	screen  unit.ID
	task    app.Work
	diff    app.Work
	// state makes it another request once the task has moved on.
	state task.State
}

// detail is the answer to a request.
type detail struct {
	message *mail.Message
	screen  string // as it was captured, with its escape sequences
	task    *task.Row
	diff    *land.Diff
	problem *fault.Error
}

type (
	// detailMsg answers the fetch with a serial number.
	detailMsg struct {
		serial int
		detail detail
	}
	// refetchMsg says that the detail from a fetch may be out of date.
	refetchMsg struct{ serial int }
)

// preview shows the selected entry.
type preview struct {
	pager
	// subject is what the pager's position belongs to.
	subject string
	request request
	detail  detail
	serial  int
	cancel  context.CancelFunc
}

// wantsDiff holds from one agent or task to the next. Elsewhere a diff would hide what the next item asks.
func (m *model) wantsDiff(e entry) bool {
	isBrowsingWork := m.diffOf != "" && (m.current == agentsView || m.current == tasksView)
	return e.hasWork() && (isBrowsingWork || m.diffOf == e.id)
}

func (m *model) requestFor(e entry) request {
	switch {
	case m.wantsDiff(e):
		return request{diff: e.work}
	case e.dialog != nil && e.dialog.Answerable:
		return request{}
	case e.taskState != "":
		return request{task: e.work, state: e.taskState}
	case e.dialog == nil && e.message != nil && e.message.Cut:
		return request{message: e.message.ID}
	case (e.dialog != nil || m.current == agentsView) && e.hasPane():
		return request{screen: e.agent.ID}
	}
	return request{}
}

// arrangePreview shows at once what the entry itself holds, and fetches the rest.
func (m *model) arrangePreview(area size) tea.Cmd {
	p := &m.preview
	e := m.list().selected()
	var fetch tea.Cmd
	if wanted := m.requestFor(e); wanted != p.request {
		p.request = wanted
		p.detail = detail{}
		fetch = m.fetch()
	}
	if subject := fmt.Sprint(m.current, e.identity(), m.wantsDiff(e)); subject != p.subject {
		p.subject = subject
		p.pager = pager{}
	}
	var d document
	switch {
	case m.wantsDiff(e):
		d = describeDiff(p.detail)
	case e.id != "":
		d = m.current.view().preview(e, p.detail)
	}
	p.show(d, area.inside())
	return fetch
}

// fetch abandons the fetch before it.
func (m *model) fetch() tea.Cmd {
	p := &m.preview
	p.serial++
	if p.cancel != nil {
		p.cancel()
	}
	if p.request == (request{}) {
		return nil
	}
	ctx, cancel := context.WithCancel(m.backend.showing)
	p.cancel = cancel
	b := m.backend
	serial := p.serial
	wanted := p.request
	return func() tea.Msg {
		defer cancel()
		found, err := b.fetch(ctx, wanted)
		if err != nil {
			found = detail{problem: fault.From(err)}
		}
		return detailMsg{serial: serial, detail: found}
	}
}

func (b backend) fetch(ctx context.Context, r request) (detail, error) {
	switch {
	case r.message != 0:
		message, err := b.dashboard.Message(ctx, r.message)
		return detail{message: &message}, err
	case r.screen != 0:
		screen, err := b.app.Screen(ctx, r.screen.String())
		return detail{screen: screen.ANSI}, err
	case r.task.Task != "":
		row, err := b.dashboard.Task(ctx, r.task)
		return detail{task: &row}, err
	}
	diff, err := b.dashboard.Diff(ctx, r.diff)
	return detail{diff: &diff}, err
}

func (p *preview) receive(msg detailMsg) tea.Cmd {
	if msg.serial != p.serial {
		return nil
	}
	hasMoved := msg.detail.screen != p.detail.screen
	p.detail = msg.detail
	again := refetchMsg{serial: p.serial}
	switch {
	case p.detail.message != nil: // A message never changes.
		return nil
	case hasMoved:
		return after(movingScreenInterval, again)
	case p.request.screen != 0:
		return after(stillScreenInterval, again)
	}
	return after(workInterval, again)
}

func describeDiff(more detail) document {
	d := document{title: "Diff"}
	addProblem(&d, more.problem)
	diff := more.diff
	if diff == nil {
		return d
	}
	d.title = "Diff of " + diff.Branch + " against " + diff.Onto
	if diff.Committed == "" {
		d.say(muted, "It has no committed changes that "+diff.Onto+" lacks.")
	}
	d.quote(patch, diff.Committed)
	if diff.Uncommitted != "" {
		d.heading("Not committed, so it would not land")
		d.quote(patch, diff.Uncommitted)
	}
	return d
}
