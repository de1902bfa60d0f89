// Package top is the person's live view: what waits for them, who is doing what,
// and the events. It shows and calls; the rules are elsewhere.
package top

import (
	"context"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/status"
)

const (
	// loadPause is the least time between two loads, however busy the hub is.
	loadPause       = 100 * time.Millisecond
	framesPerSecond = 20
)

// Run shows the dashboard until the person quits.
func Run(ctx context.Context, a *app.App, options app.DashboardOptions) error {
	dashboard, err := a.OpenDashboard(ctx, options)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	m := &model{actions: actions{ctx: ctx, app: a, dashboard: dashboard}}
	m.apply(m.actions.load(""))
	program := tea.NewProgram(m, tea.WithContext(ctx), tea.WithFPS(framesPerSecond))
	go dashboard.Follow(ctx, func() { program.Send(changedMsg{}) })
	_, err = program.Run()
	return err
}

type panel int

const (
	inboxPanel panel = iota
	unitsPanel
	eventsPanel
	panelCount
)

type (
	// changedMsg says that the hub may have changed.
	changedMsg struct{}
	// loadedMsg is the result of a load.
	loadedMsg struct {
		snapshot app.Snapshot
		err      error
	}
	// pauseOverMsg says that the next load may begin.
	pauseOverMsg struct{}
	// openedMsg is a whole message, to be read.
	openedMsg mail.Message
	// doneMsg describes the result of an action.
	doneMsg string
)

type model struct {
	actions  actions
	snapshot app.Snapshot
	// showsRepositories is set if the snapshot is from several.
	showsRepositories bool
	// loadErr is set while the hub cannot be read. The snapshot is then stale, and is hidden.
	loadErr error
	// loading is set during a load and the pause after it.
	loading bool
	// reloadDue is set if the hub has changed since the load began.
	reloadDue bool

	width   int
	height  int
	focus   panel
	cursor  [panelCount]int
	search  string
	reading *mail.Message
	scroll  int
	prompt  *prompt
	notice  string
}

func (m *model) Init() tea.Cmd { return nil }

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width = msg.Width
		m.height = msg.Height
	case changedMsg:
		return m, m.reload()
	case loadedMsg:
		m.apply(msg)
		return m, tea.Tick(loadPause, func(time.Time) tea.Msg { return pauseOverMsg{} })
	case pauseOverMsg:
		m.loading = false
		if m.reloadDue {
			return m, m.reload()
		}
	case openedMsg:
		m.open(mail.Message(msg))
	case doneMsg:
		m.notice = string(msg)
		m.reading = nil
		return m, m.reload()
	case tea.PasteMsg:
		if m.prompt != nil && !m.prompt.confirms {
			m.prompt.typed = append(m.prompt.typed, []rune(msg.Content)...)
		}
	case tea.KeyPressMsg:
		return m, m.press(msg)
	}
	return m, nil
}

func (m *model) reload() tea.Cmd {
	if m.loading {
		m.reloadDue = true
		return nil
	}
	m.loading = true
	m.reloadDue = false
	load := m.actions.load
	search := m.search
	return func() tea.Msg { return load(search) }
}

// apply takes in a load. Each cursor stays on the thing that it was on, so that new mail
// never slides under a key.
func (m *model) apply(loaded loadedMsg) {
	m.loadErr = loaded.err
	if loaded.err != nil {
		if m.prompt != nil && m.prompt.confirms { // The request is no longer on the screen.
			m.prompt = nil
		}
		return
	}
	next := loaded.snapshot
	m.keepInboxCursor(next.Inbox)
	if selected := m.selectedUnit(); selected != nil {
		m.cursor[unitsPanel] = slices.IndexFunc(next.Units, func(r status.Row) bool { return r.ID == selected.ID })
	}
	m.snapshot = next
	m.showsRepositories = next.SpansRepositories()
	m.move(0)
}

// keepInboxCursor leaves the cursor in its row if the selected message has just been handled,
// so that it comes to the next message.
func (m *model) keepInboxCursor(inbox []mail.Message) {
	selected := m.selectedMessage()
	if selected == nil || m.reading != nil {
		return
	}
	justHandled := !selected.Unread && m.notice != ""
	if justHandled {
		return
	}
	isUnchanged := func(other mail.Message) bool { return other.ID == selected.ID && other.Unread == selected.Unread }
	if i := slices.IndexFunc(inbox, isUnchanged); i >= 0 {
		m.cursor[inboxPanel] = i
	}
}

// move moves the focused panel's cursor, and keeps every cursor within its panel.
func (m *model) move(rows int) {
	m.cursor[m.focus] += rows
	sizes := [panelCount]int{len(m.snapshot.Inbox), len(m.snapshot.Units), len(m.snapshot.Events)}
	for p, size := range sizes {
		m.cursor[p] = max(0, min(m.cursor[p], size-1))
	}
}

func (m *model) open(message mail.Message) {
	m.reading = &message
	m.scroll = 0
}

// selectedMessage is the one that is open or under the cursor, if any.
func (m *model) selectedMessage() *mail.Message {
	if m.reading != nil || len(m.snapshot.Inbox) == 0 {
		return m.reading
	}
	return &m.snapshot.Inbox[m.cursor[inboxPanel]]
}

func (m *model) selectedUnit() *status.Row {
	if len(m.snapshot.Units) == 0 {
		return nil
	}
	return &m.snapshot.Units[m.cursor[unitsPanel]]
}
