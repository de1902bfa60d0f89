package top

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/parley/parley/internal/sys/hub"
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

// row is one line of a panel.
type row struct {
	line  string
	style ansi.Style
}

func (m *model) View() tea.View {
	body := m.panels
	if m.reading != nil {
		body = m.letter
	}
	lines := body(max(m.height-2, 0))
	for len(lines) < m.height-2 {
		lines = append(lines, "")
	}
	lines = append(lines[:max(m.height-2, 0)], m.bottomLine(), faint.Styled(m.fit(m.keys())))
	view := tea.NewView(strings.Join(lines, "\n"))
	view.AltScreen = true
	return view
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

func age(t hub.Time) string { return fmt.Sprintf("%3s ", text.Age(time.Since(t.UTC()))) }

func (m *model) panels(height int) []string {
	inbox, units, events := m.inboxRows(), m.unitRows(), m.eventRows()
	// Each has a title, and what one does not need the others may have.
	room := height - 3
	eventsRoom := min(len(events), max(room/5, 1))
	unitsRoom := min(len(units), max((room-eventsRoom)/2, room-eventsRoom-len(inbox)))
	inboxRoom := min(len(inbox), room-eventsRoom-unitsRoom)
	title := fmt.Sprintf("Inbox of %s: %d unread", m.snap.owner, m.snap.counts.Unread)
	if m.snap.query != "" {
		title = "Search: " + m.snap.query
	} else if m.snap.owner == "" {
		title = "Inbox"
	}
	lines := m.panel(inboxPanel, title, inbox, inboxRoom)
	lines = append(lines, m.panel(unitsPanel, fmt.Sprintf("Units: %d", len(m.snap.units)), units, unitsRoom)...)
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
		rows = append(rows, row{line, faint})
	}
	return rows
}

func (m *model) inboxRows() (rows []row) {
	for _, msg := range m.snap.inbox {
		state, style, summary := "", faint, msg.Summary(200)
		if m.snap.pending[msg.ID] {
			state, style, summary = "APPROVE?", urgent, msg.Action+" "+msg.Target
		} else if msg.Unread {
			state, style = "unread", bold
		}
		rows = append(rows, row{cell(state, 8) + cell(msg.ID.String(), 8) + age(msg.SentAt) + cell(msg.From, 14) + summary, style})
	}
	switch {
	case len(rows) > 0:
		return rows
	case m.snap.query != "":
		return m.hint("No message holds all of those words. Esc goes back.")
	}
	return m.hint(cmp.Or(m.snap.noOwner, "Nothing yet. A job or an agent writes here with: parley report --body 'TEXT'"))
}

func (m *model) unitRows() (rows []row) {
	for _, r := range m.snap.units {
		doing := strings.TrimSpace(r.Task + " " + r.Phase)
		if r.Unread > 0 {
			doing = fmt.Sprintf("(%d unread) %s", r.Unread, doing)
		}
		if r.Waiting != "" {
			doing = "waits for " + r.Waiting
		}
		style := map[unit.State]ansi.Style{unit.Blocked: urgent, unit.Busy: good, unit.Exited: faint}[r.State]
		rows = append(rows, row{cell(string(r.State), 8) + cell(r.Handle, 18) + cell(cmp.Or(r.Harness, string(r.Kind)), 8) + age(hub.Time(r.Seen)) + doing, style})
	}
	if len(rows) == 0 {
		return m.hint("None yet. Run parley init, then start an agent, or: parley unit spawn --harness claude")
	}
	return rows
}

func (m *model) eventRows() (rows []row) {
	for _, e := range m.snap.events {
		rows = append(rows, row{line: age(e.T) + e.String()})
	}
	if len(rows) == 0 {
		return m.hint("None yet.")
	}
	return rows
}

// letter is the open message. Every row of the sender's keeps its bar when it wraps.
func (m *model) letter(height int) []string {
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
	switch {
	case m.asking != nil:
		typed := strings.ReplaceAll(text.Clean(string(m.asking.typed)), "\n", " ")
		// The end of a long answer is the part to see.
		over := ansi.StringWidth(m.asking.label+typed) + 1 - m.width
		return bold.Styled(m.fit(m.asking.label + ansi.TruncateLeft(typed, max(over, 0), "") + "_"))
	case m.snap.troubled != nil:
		return urgent.Styled(m.fit(m.snap.troubled.Error()))
	}
	return m.fit(m.notice)
}

func (m *model) keys() string {
	switch {
	case m.asking != nil:
		return "enter confirm  esc cancel"
	case m.reading != nil:
		return "↑↓ scroll  r reply  a ack  y approve  n deny  f sender's pane  esc back"
	case m.focus == unitsPanel:
		return "↑↓ move  enter jump to its pane  / search  tab events  q quit"
	case m.focus == eventsPanel:
		return "↑↓ move  / search  tab inbox  q quit"
	}
	return "enter read  r reply  a ack  y approve  n deny  / search  tab units  q quit"
}
