package top

import (
	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"
)

func helpDocument(*model) document {
	d := document{title: "Keys"}
	explain := func(keys, what string) { d.add(block{label: span{keys, accent}, span: span{text: what}}) }
	d.heading("Move")
	explain("1-5, tab", "Go to a view, or to the next one")
	explain("↑ ↓, j k", "Move in the list; also space, pgup, pgdown, g and G")
	explain("J K", "Scroll the preview; also ctrl+d and ctrl+u")
	explain("v", "Enlarge the preview")
	explain("enter", "Read the selected item, or jump to an agent's pane")
	explain("/", "Search the mail; among agents, tasks or activity, filter the list")
	explain("esc", "Go back")
	d.heading("Act on the selected item")
	for _, a := range actions() {
		explain(a.binding.Help().Key, a.explanation)
	}
	d.heading("Anywhere")
	explain("s", "Spawn an agent, in the selected item's repository")
	explain("o", "Show the whole results of your actions, and text that was not sent")
	explain("q", "Quit. An action that is running is finished first.")
	d.heading("While typing")
	explain("ctrl+j", "Begin a new line. Pasted text keeps its lines.")
	explain("esc", "Leave. The same key on the same item brings your text back.")
	return d
}

// reader is an overlay that is only read.
type reader struct {
	pager
	write func(*model) document
}

func (r *reader) arrange(m *model, area size) { r.show(r.write(m), area.inside()) }

func (r *reader) draw(t *theme, area size) []string { return r.panel(t, accent).draw(t, area) }

func (r *reader) keys() []key.Binding { return []key.Binding{hint("↑↓", "scroll"), keys.back} }

func (r *reader) press(m *model, k tea.KeyPressMsg) tea.Cmd {
	if !r.pager.press(k) && key.Matches(k, keys.back, keys.quit, keys.help, keys.results) {
		m.overlay = nil
	}
	return nil
}
