package top

import (
	"maps"
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"
)

// form is an overlay that takes text, under the document that it is about.
type form struct {
	// id names the action and its object. A form with none is not kept as a draft.
	id     string
	title  string
	verb   string
	fields []*field
	focus  int
	// submit holds the ids that were on the screen when the form opened.
	submit func(*form) tea.Cmd

	about  document
	behind pager
}

// ask opens a form about the previewed entry, with the text of its draft if there is one.
func (m *model) ask(f *form) {
	if draft := m.drafts[f.id]; draft != nil {
		f.fields = draft.fields
		delete(m.drafts, f.id)
	}
	f.about = m.preview.document
	if e := m.list().selected(); m.wantsDiff(e) { // A diff would hide what is being answered.
		f.about = m.current.view().preview(e, detail{})
	}
	m.overlay = f
}

func (f *form) value(index int) string { return strings.TrimSpace(f.fields[index].value()) }

// typed is all that the person has typed.
func (f *form) typed() string {
	var parts []string
	for _, input := range f.fields {
		parts = append(parts, string(input.typed))
	}
	return strings.TrimSpace(strings.Join(parts, "\n"))
}

func (f *form) insert(s string) { f.fields[f.focus].insert(s) }

func (f *form) press(m *model, k tea.KeyPressMsg) tea.Cmd {
	switch {
	case key.Matches(k, keys.enter):
		m.overlay = nil
		return f.submit(f)
	case key.Matches(k, keys.back):
		m.overlay = nil
		m.keepDraft(f)
	case key.Matches(k, keys.newline):
		f.insert("\n")
	case key.Matches(k, keys.nextView):
		f.focus = (f.focus + 1) % len(f.fields)
	case key.Matches(k, keys.previousView):
		f.focus = (f.focus + len(f.fields) - 1) % len(f.fields)
	case k.Code == tea.KeyPgUp || k.Code == tea.KeyPgDown:
		f.behind.press(k)
	default:
		focused := f.fields[f.focus]
		focused.press(k, focused.room(m.body().inside()).width)
	}
	return nil
}

func (m *model) keepDraft(f *form) {
	if f != nil && f.id != "" && f.typed() != "" {
		m.drafts[f.id] = f
	}
}

// unsent gives the forms whose text has not gone anywhere: the drafts, and then the one that is open.
func (m *model) unsent() []*form {
	var forms []*form
	for _, id := range slices.Sorted(maps.Keys(m.drafts)) {
		forms = append(forms, m.drafts[id])
	}
	if open, isTyping := m.overlay.(*form); isTyping && open.id != "" && open.typed() != "" {
		forms = append(forms, open)
	}
	return forms
}

func (f *form) lines(t *theme, area size) []string {
	inside := area.inside()
	var lines []string
	focusEnd := 0
	for i, input := range f.fields {
		label := input.paddedLabel()
		for _, line := range input.rows(t, f.fields[f.focus], input.room(inside)) {
			lines = append(lines, t.paint(muted, label)+line)
			label = strings.Repeat(" ", width(label))
		}
		if i == f.focus {
			focusEnd = len(lines)
		}
	}
	return lines[max(focusEnd-inside.height, 0):]
}

// split gives the form the rows that it needs, and the document those that are left.
func (f *form) split(t *theme, area size) (above, below size) {
	below = size{width: area.width, height: min(len(f.lines(t, area))+borderRows, area.height)}
	return size{width: area.width, height: area.height - below.height}, below
}

func (f *form) arrange(m *model, area size) {
	above, _ := f.split(m.theme, area)
	f.behind.show(f.about, above.inside())
}

func (f *form) draw(t *theme, area size) []string {
	above, below := f.split(t, area)
	lines := make([]string, above.height)
	if len(f.about.blocks) > 0 && above.height > borderRows {
		lines = f.behind.panel(t, muted).draw(t, above)
	}
	return slices.Concat(lines, panel{title: f.title, border: accent, lines: f.lines(t, area)}.draw(t, below))
}

func (f *form) keys() []key.Binding {
	bindings := []key.Binding{hint("enter", f.verb), hint("esc", "cancel")}
	if len(f.fields) > 1 {
		bindings = append(bindings, hint("tab", "next field"))
	}
	switch focused := f.fields[f.focus]; {
	case len(focused.choices) > 0:
		return append(bindings, hint("←→", "choose"))
	case focused.isOneLine:
		return bindings
	}
	return append(bindings, keys.newline)
}
