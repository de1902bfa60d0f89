package top

import (
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
)

func TestEditorKeys(t *testing.T) {
	ctrl := func(code rune) tea.Key { return tea.Key{Code: code, Mod: tea.ModCtrl} }
	alt := func(code rune) tea.Key { return tea.Key{Code: code, Mod: tea.ModAlt} }
	up := tea.Key{Code: tea.KeyUp}
	down := tea.Key{Code: tea.KeyDown}
	const columns = 10
	for _, c := range []struct {
		before string // The bar is the cursor.
		keys   []tea.Key
		after  string
	}{
		{"ce\u0301|", []tea.Key{{Code: tea.KeyLeft}}, "c|e\u0301"},
		{"|❤️!", []tea.Key{{Code: tea.KeyRight}}, "❤️|!"},
		{"ok👍🏽|", []tea.Key{{Code: tea.KeyBackspace}}, "ok|"},
		{"|हिंदी", []tea.Key{{Code: tea.KeyDelete}}, "|दी"},
		{"a\n\u0301|", []tea.Key{{Code: tea.KeyBackspace}}, "a\n|"},
		{"|one two", []tea.Key{alt('f'), alt('d')}, "one|"},
		{"one two|", []tea.Key{ctrl('u'), ctrl('u'), ctrl('y')}, "one two|"},
		{"0123456789abc|", []tea.Key{up}, "012|3456789abc"},
		{"01|23456789abc\nxyz", []tea.Key{down, down}, "0123456789abc\nxy|z"},
		{"0123456789abc\nx|yz", []tea.Key{up}, "0123456789a|bc\nxyz"},
		{"東京都\nabcd|", []tea.Key{up}, "東京|都\nabcd"},
		{"|", []tea.Key{up, down, alt('b'), alt('d'), ctrl('w'), ctrl('d'), ctrl('h')}, "|"},
	} {
		head, tail, _ := strings.Cut(c.before, "|")
		f := field{typed: []rune(head + tail), cursor: len([]rune(head))}
		for _, k := range c.keys {
			f.press(tea.KeyPressMsg(k), columns)
		}
		f.insert("|")
		if f.value() != c.after {
			t.Errorf("%q became %q, and not %q", c.before, f.value(), c.after)
		}
	}
}

func TestTypedTextIsShownAsItIs(t *testing.T) {
	const words = "हिंदी में தமிழ் ที่นี่ Việt e\u0301 東京"
	d := openDesk(t, darkPalette, small, needing(questions(1)...))
	d.keys("r", words)
	for range len(words) {
		d.sees(words)
		d.burst("left")
	}
}

func TestALongPasteIsKeptWhole(t *testing.T) {
	long := strings.Repeat("東京 and more. ", 50_000) + "The end."
	d := openDesk(t, darkPalette, small, needing(questions(1)...))
	d.keys("r")
	d.Update(tea.PasteMsg{Content: long})
	d.wantWholeScreen()
	if d.overlay.(*form).typed() != long {
		t.Error("the text has changed")
	}
}
