package top

import (
	"fmt"
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/text"
)

// maxResultRows is the most of a notice or a result that the status lines show.
const maxResultRows = 3

// View gives what Update has drawn.
func (m *model) View() tea.View {
	view := tea.NewView(m.drawn)
	view.AltScreen = true
	return view
}

func (m *model) screen() []string {
	if m.size.isTiny() {
		return m.tinyScreen()
	}
	return slices.Concat([]string{m.tabs()}, m.drawBody(), m.statusLines(), []string{m.footer()})
}

func (m *model) tinyScreen() []string {
	state := "hub lost"
	if m.loadErr == nil {
		state = fmt.Sprintf("needs you: %d", len(m.snapshot.Needs))
	}
	lines := []string{clip(state, m.size.width), clip("too small", m.size.width)}
	return lines[:min(len(lines), m.size.height)]
}

// tabs drops the other views' titles if they do not fit.
func (m *model) tabs() string {
	if m.loadErr != nil {
		return m.theme.paint(bad, " ● The hub is out of reach")
	}
	tabs := m.tabsTitled(func(viewID) bool { return true })
	if width(tabs) > m.size.width {
		return clip(m.tabsTitled(func(id viewID) bool { return id == m.current }), m.size.width)
	}
	owner := oneLine(m.snapshot.Owner, maxCell) + " "
	if gap := m.size.width - width(tabs) - width(owner); gap > 0 {
		return tabs + strings.Repeat(" ", gap) + m.theme.paint(muted, owner)
	}
	return tabs
}

func (m *model) tabsTitled(hasTitle func(viewID) bool) string {
	var b strings.Builder
	for id := range viewCount {
		tab := fmt.Sprintf(" %d ", id+1)
		if hasTitle(id) {
			tab += id.view().title + " "
		}
		badge := id.view().badge(m.snapshot)
		if badge.text != "" {
			badge.text = "(" + badge.text + ") "
		}
		if id == m.current {
			b.WriteString(m.theme.normal[accent].Bold(true).Reverse(true).Render(tab + badge.text))
		} else {
			b.WriteString(tab + m.theme.paint(badge.tone, badge.text))
		}
		b.WriteString(" ")
	}
	return b.String()
}

func (m *model) drawBody() []string {
	if m.overlay != nil {
		return m.overlay.draw(m.theme, m.body())
	}
	if m.loadErr != nil { // What the panels held may no longer be true.
		d := document{title: "Cannot read the hub"}
		addProblem(&d, fault.From(m.loadErr))
		d.gap()
		d.say(plain, "Trying again every few seconds.")
		return m.drawNote(d, bad, m.body())
	}
	listArea, previewArea := m.split()
	if m.isZoomed {
		return m.preview.panel(m.theme, accent).draw(m.theme, previewArea)
	}
	lines := m.drawList(listArea)
	if previewArea == (size{}) {
		return lines
	}
	beside := m.preview.panel(m.theme, muted).draw(m.theme, previewArea)
	if previewArea.width == m.size.width {
		return append(lines, beside...)
	}
	for i := range lines {
		lines[i] += beside[i]
	}
	return lines
}

func (m *model) drawNote(d document, border tone, area size) []string {
	var p pager
	p.show(d, area.inside())
	return p.panel(m.theme, border).draw(m.theme, area)
}

func (m *model) drawList(area size) []string {
	l := m.list()
	title := m.current.view().title
	if l.filter != "" {
		title += " with: " + l.filter
	}
	if len(l.entries) > 0 {
		return l.panel(m.theme, title, area.width-2).draw(m.theme, area)
	}
	var d document
	switch {
	case !l.isLoaded:
		d.say(muted, "Loading…")
	case l.filter != "":
		d = emptyNote("Nothing holds all of those words.", "Esc goes back.")
		addProblem(&d, m.snapshot.InboxProblem)
	default:
		d = m.current.view().empty(m.snapshot)
	}
	d.title = title
	return m.drawNote(d, accent, area)
}

// statusLines are at least one, so that the panels do not jump for a short notice.
func (m *model) statusLines() []string {
	var lines []string
	add := func(tone tone, s string) { lines = append(lines, " "+m.theme.paint(tone, oneLine(s, m.size.width-2))) }
	if m.loadErr == nil {
		if banner := m.arrivals.banner(m.snapshot); banner != "" {
			add(urgent, banner)
		}
	}
	for _, r := range m.resultRows() {
		add(r.tone, r.text)
	}
	for _, j := range m.jobs.running() {
		add(accent, strings.Join(append([]string{"… " + j.title}, j.progress[max(len(j.progress)-1, 0):]...), ": "))
	}
	if len(lines) == 0 {
		return []string{""}
	}
	return lines[:min(len(lines), m.size.height/4)]
}

// resultRows are the notice, or else the latest result.
func (m *model) resultRows() []row {
	shown, earlierFailures := m.jobs.latest(m.now())
	var message span
	switch {
	case m.notice != "":
		message = span{m.notice, urgent}
	case shown == nil:
		return nil
	case shown.outcome.err != nil:
		message = span{"✗ " + shown.summary(shown.outcome), bad}
	default:
		message = span{"✓ " + shown.summary(shown.outcome), good}
	}
	message.text = text.Cut(message.text, m.size.width*(maxResultRows+1))
	rows := block{span: message}.rows(m.size.width - 2)
	if len(rows) > maxResultRows && m.notice == "" {
		rows = append(rows[:maxResultRows], row{span: span{"… press o for the rest", muted}})
	}
	if earlierFailures > 0 && m.notice == "" {
		rows = append(rows, row{span: span{"✗ " + text.Count(earlierFailures, "earlier failure") + ": press o", bad}})
	}
	return rows
}

// footer has as many of the keys that apply as fit, and always ends with the way to the rest.
func (m *model) footer() string {
	h := m.theme.help()
	if m.overlay != nil {
		return clip(" "+h.ShortHelpView(m.overlay.keys()), m.size.width)
	}
	if m.loadErr != nil {
		return " " + h.ShortHelpView([]key.Binding{keys.results, keys.quit})
	}
	last := keys.quit
	if m.isZoomed || m.list().filter != "" {
		last = keys.back
	}
	always := h.ShortHelpView([]key.Binding{keys.help, last}) + " "
	room := m.size.width - width(always)
	bindings := m.relevantKeys()
	for len(bindings) > 0 && width(h.ShortHelpView(bindings))+3 > room {
		bindings = bindings[:len(bindings)-1]
	}
	return pad(" "+h.ShortHelpView(bindings), room) + always
}

func (m *model) relevantKeys() []key.Binding {
	var bindings []key.Binding
	e := m.list().selected()
	for _, a := range actions() {
		if a.applies(e) {
			bindings = append(bindings, a.binding)
		}
	}
	if m.isZoomed {
		return append(bindings, hint("↑↓", "scroll"))
	}
	if e.id != "" && m.current != agentsView {
		bindings = append(bindings, hint("enter", "read"))
	}
	if len(m.preview.rows) > m.preview.height {
		bindings = append(bindings, hint("J/K", "scroll"))
	}
	return append(bindings, keys.spawn, keys.search, keys.nextView)
}
