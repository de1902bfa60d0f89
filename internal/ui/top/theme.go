package top

import (
	"image/color"

	"charm.land/bubbles/v2/help"
	"charm.land/lipgloss/v2"
)

// tone is what a piece of text means. A tone only adds to what the words and marks already say.
type tone int

const (
	plain tone = iota
	strong
	muted
	accent
	urgent
	good
	bad
	toneCount
)

// palette is the colours for one kind of background. A nil colour is the terminal's default.
type palette struct {
	muted, accent, urgent, good, bad color.Color
	// selection is the background of the selected row.
	selection color.Color
}

var (
	darkPalette = palette{
		muted:     lipgloss.ANSIColor(245),
		accent:    lipgloss.ANSIColor(75),
		urgent:    lipgloss.ANSIColor(214),
		good:      lipgloss.ANSIColor(78),
		bad:       lipgloss.ANSIColor(203),
		selection: lipgloss.ANSIColor(237),
	}
	lightPalette = palette{
		muted:     lipgloss.ANSIColor(242),
		accent:    lipgloss.ANSIColor(25),
		urgent:    lipgloss.ANSIColor(130),
		good:      lipgloss.ANSIColor(28),
		bad:       lipgloss.ANSIColor(160),
		selection: lipgloss.ANSIColor(254),
	}
	// terminalPalette is for a terminal that has not said what its background is. It has only those
	// of the terminal's own colours that can be read on both.
	terminalPalette = palette{accent: lipgloss.Cyan, urgent: lipgloss.Magenta, good: lipgloss.Green, bad: lipgloss.Red}
	noColour        = palette{}
)

// theme draws tones in a palette.
type theme struct {
	palette  palette
	normal   [toneCount]lipgloss.Style
	selected [toneCount]lipgloss.Style
}

func newTheme(p palette) *theme {
	t := &theme{palette: p}
	colours := [toneCount]color.Color{muted: p.muted, accent: p.accent, urgent: p.urgent, good: p.good, bad: p.bad}
	for i, colour := range colours {
		style := lipgloss.NewStyle().Bold(tone(i) == strong || tone(i) == urgent).Faint(tone(i) == muted && colour == nil)
		if colour != nil {
			style = style.Foreground(colour)
		}
		t.normal[i] = style
		t.selected[i] = lipgloss.NewStyle().Reverse(true)
		if p.selection != nil {
			t.selected[i] = style.Background(p.selection)
		}
	}
	return t
}

// span is text in one tone.
type span struct {
	text string
	tone tone
}

// paint styles text that is already printable.
func (t *theme) paint(tone tone, s string) string {
	if tone == plain || s == "" {
		return s
	}
	return t.normal[tone].Render(s)
}

func (t *theme) help() help.Model {
	h := help.New()
	h.ShortSeparator = "  "
	h.Styles = help.Styles{ShortKey: t.normal[accent].Bold(true), ShortDesc: t.normal[muted]}
	return h
}
