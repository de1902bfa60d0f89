package top

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/status"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

// Styles only add to what the words and marks already say.
var (
	bold   = ansi.Style{"1"}
	faint  = ansi.Style{"2"}
	urgent = ansi.Style{"1", "33"}
	good   = ansi.Style{"32"}
)

// footerRows is the height of the bottom line and the keys' help.
const footerRows = 2

// row is one line of a panel.
type row struct {
	line  string
	style ansi.Style
}

func (m *model) View() tea.View {
	height := max(m.height-footerRows, 0)
	lines := make([]string, height)
	copy(lines, m.body(height))
	lines = append(lines, m.bottomLine(), faint.Styled(m.fit(m.keyHelp())))
	view := tea.NewView(strings.Join(lines, "\n"))
	view.AltScreen = true
	return view
}

func (m *model) body(height int) []string {
	switch {
	case m.loadErr != nil:
		return m.loadFailure()
	case m.reading != nil:
		return m.openMessage(height)
	}
	return m.panels(height)
}

// loadFailure takes the place of the panels, whose contents may no longer be true.
func (m *model) loadFailure() []string {
	failure := fault.From(m.loadErr)
	lines := []string{urgent.Styled(m.fit("Cannot read the hub. Trying again."))}
	for _, r := range m.hint(text.Clean(failure.Message + "\n" + failure.Hint)) {
		lines = append(lines, m.fit(r.line))
	}
	return lines
}

// fit makes anyone's text one harmless line of the screen.
func (m *model) fit(line string) string {
	return ansi.Truncate(strings.NewReplacer("\n", " ", "\t", " ").Replace(text.Clean(line)), m.width, "…")
}

// cell pads or cuts to a width.
func cell(s string, width int) string {
	s = ansi.Truncate(text.Line(s, width+1), width, "…")
	return s + strings.Repeat(" ", width-ansi.StringWidth(s)+1)
}

func (m *model) repositoryCell(name string) string {
	if !m.showsRepositories {
		return ""
	}
	return cell(name, 12)
}

func age(t time.Time) string { return fmt.Sprintf("%3s ", text.Age(time.Since(t))) }

func (m *model) panels(height int) []string {
	inbox := m.inboxRows()
	units := m.unitRows()
	events := m.eventRows()
	// Each panel has a row for its title. Rows that one panel does not need go to the others.
	room := height - int(panelCount)
	eventsRoom := min(len(events), max(room/5, 1))
	unitsRoom := min(len(units), max((room-eventsRoom)/2, room-eventsRoom-len(inbox)))
	inboxRoom := min(len(inbox), room-eventsRoom-unitsRoom)
	title := fmt.Sprintf("Inbox of %s: %d unread", m.snapshot.Owner, m.snapshot.Unread)
	if m.snapshot.Search != "" {
		title = "Search: " + m.snapshot.Search
	} else if m.snapshot.Owner == "" {
		title = "Inbox"
	}
	lines := m.panel(inboxPanel, title, inbox, inboxRoom)
	lines = append(lines, m.panel(unitsPanel, fmt.Sprintf("Units: %d", len(m.snapshot.Units)), units, unitsRoom)...)
	return append(lines, m.panel(eventsPanel, "Events", events, room-inboxRoom-unitsRoom)...)
}

func (m *model) panel(p panel, title string, rows []row, room int) []string {
	room = max(room, 0)
	first := max(0, min(m.cursor[p]-room/2, len(rows)-room))
	if len(rows) > room {
		title += fmt.Sprintf(" (%d-%d of %d)", first+1, first+room, len(rows))
	}
	heading := m.fit("── " + title + " ")
	lines := []string{bold.Styled(heading + strings.Repeat("─", max(0, m.width-ansi.StringWidth(heading))))}
	for i := first; i < min(len(rows), first+room); i++ {
		mark := "  "
		if p == m.focus && i == m.cursor[p] {
			mark = "> "
		}
		lines = append(lines, rows[i].style.Styled(m.fit(mark+rows[i].line)))
	}
	return lines
}

func (m *model) hint(words string) (rows []row) {
	for line := range strings.SplitSeq(ansi.Wrap(words, max(m.width-2, 20), ""), "\n") {
		rows = append(rows, row{line: line, style: faint})
	}
	return rows
}

func (m *model) inboxRows() []row {
	var rows []row
	for _, message := range m.snapshot.Inbox {
		rows = append(rows, m.messageRow(message))
	}
	switch {
	case len(rows) > 0:
		return rows
	case m.snapshot.InboxProblem != "":
		return m.hint(m.snapshot.InboxProblem)
	case m.snapshot.Search != "":
		return m.hint("No message holds all of those words. Esc goes back.")
	}
	return m.hint("Nothing yet. A job or an agent writes here with: parley report --body 'TEXT'")
}

func (m *model) messageRow(message mail.Message) row {
	columns := cell(message.ID.String(), 8) + age(message.SentAt.UTC()) + m.repositoryCell(message.Repository.Name()) + cell(message.From, 14)
	switch {
	case m.snapshot.Pending[message.ID]:
		return row{line: cell("APPROVE?", 8) + columns + message.Action + " " + message.Target, style: urgent}
	case message.Unread:
		return row{line: cell("unread", 8) + columns + message.Summary(200), style: bold}
	}
	return row{line: cell("", 8) + columns + message.Summary(200), style: faint}
}

func (m *model) unitRows() []row {
	if len(m.snapshot.Units) == 0 {
		return m.hint("None yet. Run parley init, then start an agent, or: parley unit spawn --harness claude")
	}
	var rows []row
	for _, r := range m.snapshot.Units {
		columns := cell(string(r.State), 8) + m.repositoryCell(r.Repository.Name())
		columns += cell(r.Handle, 18) + cell(cmp.Or(r.Harness, string(r.Kind)), 8) + age(r.Seen.UTC())
		rows = append(rows, row{line: columns + activity(r), style: stateStyle(r.State)})
	}
	return rows
}

func activity(r status.Row) string {
	if r.Waiting != "" {
		return "waits for " + r.Waiting
	}
	task := strings.TrimSpace(r.Task + " " + r.Phase)
	if r.Unread > 0 {
		return fmt.Sprintf("(%d unread) %s", r.Unread, task)
	}
	return task
}

func stateStyle(state unit.State) ansi.Style {
	switch state {
	case unit.Blocked:
		return urgent
	case unit.Busy:
		return good
	case unit.Exited:
		return faint
	}
	return nil
}

func (m *model) eventRows() (rows []row) {
	for _, e := range m.snapshot.Events {
		rows = append(rows, row{line: age(e.T.UTC()) + e.String()})
	}
	if len(rows) == 0 {
		return m.hint("None yet.")
	}
	return rows
}

// openMessage draws the message that is being read. Every row of the sender's keeps its bar when it wraps.
func (m *model) openMessage(height int) []string {
	head, _, _ := strings.Cut(m.reading.String(), "\n")
	fenced, _ := m.reading.Fenced(math.MaxInt)
	var rows []string
	for line := range strings.SplitSeq(strings.ReplaceAll(fenced, "\t", "    "), "\n") {
		if len(rows) > m.scroll+height {
			break
		}
		for part := range strings.SplitSeq(ansi.Wrap(strings.TrimPrefix(line, "| "), max(m.width-2, 10), ""), "\n") {
			rows = append(rows, m.fit("| "+part))
		}
	}
	m.scroll = min(m.scroll, max(0, len(rows)-height+1))
	return append([]string{bold.Styled(m.fit(head))}, rows[m.scroll:]...)
}

func (m *model) bottomLine() string {
	if m.prompt == nil {
		return m.fit(m.notice)
	}
	typed := strings.ReplaceAll(text.Clean(string(m.prompt.typed)), "\n", " ")
	// A long answer loses its start, so that the end, where the person types, stays in view.
	overflow := ansi.StringWidth(m.prompt.label+typed) + 1 - m.width
	return bold.Styled(m.fit(m.prompt.label + ansi.TruncateLeft(typed, max(overflow, 0), "") + "_"))
}

func (m *model) keyHelp() string {
	switch {
	case m.prompt != nil:
		return "enter confirm  esc cancel"
	case m.loadErr != nil:
		return "q quit"
	case m.reading != nil:
		return "↑↓ scroll  r reply  a ack  y approve  n deny  f sender's pane  esc back"
	case m.focus == unitsPanel:
		return "↑↓ move  enter jump to its pane  / search  tab events  q quit"
	case m.focus == eventsPanel:
		return "↑↓ move  / search  tab inbox  q quit"
	}
	return "enter read  r reply  a ack  y approve  n deny  / search  tab units  q quit"
}
