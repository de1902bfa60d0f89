package top

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/parley/parley/internal/app"
)

const (
	// loadPause is the least time between two loads for changes, however busy the hub is.
	loadPause = 100 * time.Millisecond
	// pollInterval is the longest that the dashboard goes without a load.
	pollInterval = 3 * time.Second
	// The agents' panes are read once in agentPolls while they are listed, and else once in slowPolls.
	// An agent with hooks needs no such reading.
	agentPolls = 4
	slowPolls  = 12
)

type (
	// changedMsg says that the hub may have changed.
	changedMsg struct{}
	// pollMsg comes every pollInterval.
	pollMsg struct{}
	// loadedMsg is the result of the load with a serial number.
	loadedMsg struct {
		serial   int
		snapshot app.Snapshot
		err      error
	}
	// pauseOverMsg says that the next load may begin.
	pauseOverMsg struct{ serial int }
	// observedMsg says that an observation has ended.
	observedMsg struct{}
)

// loader keeps the loads apart.
type loader struct {
	// serial is that of the latest load. The result of an earlier one is dropped.
	serial int
	// isBusy is set during a load and the pause after it, and isDue if the hub has changed meanwhile.
	isBusy      bool
	isDue       bool
	polls       int
	isObserving bool
}

func (b backend) load(serial int, query app.Query) loadedMsg {
	snapshot, err := b.dashboard.Load(b.showing, query)
	return loadedMsg{serial: serial, snapshot: snapshot, err: err}
}

func after(d time.Duration, msg tea.Msg) tea.Cmd {
	return tea.Tick(d, func(time.Time) tea.Msg { return msg })
}

func (m *model) query() app.Query {
	query := app.Query{Listing: m.current.view().listing}
	if m.current == mailView {
		query.Search = m.list().filter
	}
	return query
}

// loadNow is for what the person waits to see.
func (m *model) loadNow() tea.Cmd {
	m.loader.serial++
	m.loader.isBusy = true
	m.loader.isDue = false
	b := m.backend
	serial := m.loader.serial
	query := m.query()
	return func() tea.Msg { return b.load(serial, query) }
}

func (m *model) loadSoon() tea.Cmd {
	if m.loader.isBusy {
		m.loader.isDue = true
		return nil
	}
	return m.loadNow()
}

func (m *model) endPause(msg pauseOverMsg) tea.Cmd {
	if msg.serial != m.loader.serial {
		return nil
	}
	m.loader.isBusy = false
	if m.loader.isDue {
		return m.loadNow()
	}
	return nil
}

func (m *model) poll() tea.Cmd {
	commands := []tea.Cmd{m.loadSoon(), after(pollInterval, pollMsg{})}
	m.loader.polls++
	isSlowPoll := m.loader.polls%slowPolls == 1
	if isSlowPoll || m.current == agentsView && m.loader.polls%agentPolls == 1 {
		commands = append(commands, m.observe())
	}
	if isSlowPoll { // A terminal may turn from light to dark during the day.
		commands = append(commands, tea.RequestBackgroundColor)
	}
	return tea.Batch(commands...)
}

// observe needs no result: what it finds, it writes to the hub.
func (m *model) observe() tea.Cmd {
	if m.loader.isObserving {
		return nil
	}
	m.loader.isObserving = true
	b := m.backend
	return func() tea.Msg {
		b.dashboard.Observe(b.showing)
		return observedMsg{}
	}
}

// apply takes in a load, and rings the terminal's bell if something new needs the person.
func (m *model) apply(loaded loadedMsg) tea.Cmd {
	if loaded.serial != m.loader.serial {
		return nil
	}
	pause := after(loadPause, pauseOverMsg{serial: loaded.serial})
	wasLost := m.loadErr != nil
	m.loadErr = loaded.err
	if loaded.err != nil {
		m.withdrawConfirmation("the hub cannot be read")
		return pause
	}
	m.snapshot = &loaded.snapshot
	hasNew := m.arrivals.admit(m.snapshot.Needs)
	before := m.list().selected().identity()
	m.fillList()
	if m.list().selected().identity() != before || wasLost {
		m.selectionChangedAt = m.now()
		m.isZoomed = false
		m.withdrawConfirmation("what it was about has changed")
	}
	if !hasNew {
		return pause
	}
	m.lists[needsView].offset = 0
	return tea.Batch(pause, tea.Raw("\a"))
}

// fillList makes the current view's entries, if the snapshot has what they need.
func (m *model) fillList() {
	query := m.query()
	if m.snapshot == nil || query != (app.Query{}) && m.snapshot.Query != query {
		return
	}
	l := m.list()
	entries := m.current.view().entries(scene{Snapshot: m.snapshot, now: m.now(), spansRepositories: m.snapshot.SpansRepositories()})
	if l.filter != "" && query.Search == "" {
		entries = slices.DeleteFunc(entries, func(e entry) bool { return !e.matches(l.filter) })
	}
	followsNewest := m.current == activityView && l.cursor == 0 && !m.isZoomed
	l.replace(entries)
	if followsNewest {
		l.cursor = 0
	}
}
