package top

import (
	tea "charm.land/bubbletea/v2"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/team/mail"
)

// pageRows is how far the page keys move.
const pageRows = 10

// prompt is a question on the bottom line.
type prompt struct {
	label string
	typed []rune
	// confirms is set for a prompt that takes no text: Enter confirms, and any other key cancels.
	confirms bool
	submit   func(answer string) tea.Cmd
}

func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	name := key.String()
	if name == "ctrl+c" {
		return tea.Quit
	}
	m.notice = ""
	switch {
	case m.prompt != nil:
		return m.pressInPrompt(key)
	case m.loadErr != nil && name == "q":
		return tea.Quit
	case m.loadErr != nil: // Nothing is on the screen to act on.
		return nil
	case m.reading != nil:
		return m.pressInMessage(name)
	}
	return m.pressInPanels(name)
}

// rowsMovedBy is zero for a key that moves nothing.
func rowsMovedBy(key string) int {
	switch key {
	case "down", "j":
		return 1
	case "up", "k":
		return -1
	case "pgdown", "space":
		return pageRows
	case "pgup":
		return -pageRows
	}
	return 0
}

func (m *model) pressInMessage(key string) tea.Cmd {
	switch {
	case rowsMovedBy(key) != 0:
		m.scroll = max(0, m.scroll+rowsMovedBy(key))
	case key == "esc" || key == "q":
		m.reading = nil
	case key == "/":
		m.askForSearch()
	default:
		return m.actOn(*m.reading, key)
	}
	return nil
}

func (m *model) pressInPanels(key string) tea.Cmd {
	switch {
	case rowsMovedBy(key) != 0:
		m.move(rowsMovedBy(key))
	case key == "q":
		return tea.Quit
	case key == "esc":
		return m.searchFor("")
	case key == "tab":
		m.focus = (m.focus + 1) % panelCount
	case key == "/":
		m.askForSearch()
	case m.focus == unitsPanel && m.selectedUnit() != nil && (key == "enter" || key == "f"):
		return m.actions.focus(m.selectedUnit().ID.String())
	case m.focus == inboxPanel && m.selectedMessage() != nil:
		return m.actOn(*m.selectedMessage(), key)
	}
	return nil
}

func (m *model) askForSearch() { m.prompt = &prompt{label: "Search: ", submit: m.searchFor} }

func (m *model) searchFor(words string) tea.Cmd {
	m.search = words
	m.focus = inboxPanel
	m.reading = nil
	m.cursor[inboxPanel] = 0
	return m.reload()
}

func (m *model) actOn(message mail.Message, key string) tea.Cmd {
	switch key {
	case "enter":
		return m.actions.read(message.ID)
	case "a":
		return m.actions.ack(message.ID)
	case "f":
		return m.actions.focus(message.From)
	case "r":
		m.prompt = &prompt{
			label:  "Reply to " + message.ID.String() + ": ",
			submit: func(body string) tea.Cmd { return m.actions.reply(message, body) },
		}
	case "y":
		m.confirmAnswer(message, "Approve", (*app.App).Approve)
	case "n":
		m.confirmAnswer(message, "Deny", (*app.App).Deny)
	}
	return nil
}

// confirmAnswer puts the request on the screen while the person confirms.
func (m *model) confirmAnswer(request mail.Message, action string, answer app.Answer) {
	if !m.snapshot.Pending[request.ID] {
		m.notice = request.ID.String() + " waits for no approval"
		return
	}
	m.open(request)
	m.prompt = &prompt{
		label:    action + " " + request.ID.String() + "? Enter confirms, any other key cancels.",
		confirms: true,
		submit:   func(string) tea.Cmd { return m.actions.decide(request.ID, answer) },
	}
}

func (m *model) pressInPrompt(key tea.KeyPressMsg) tea.Cmd {
	p := m.prompt
	switch name := key.String(); {
	case name == "enter":
		m.prompt = nil
		return p.submit(string(p.typed))
	case name == "esc" || p.confirms:
		m.prompt = nil
	case name == "backspace":
		p.typed = p.typed[:max(0, len(p.typed)-1)]
	case name == "ctrl+u":
		p.typed = nil
	default:
		p.typed = append(p.typed, []rune(key.Text)...)
	}
	return nil
}
