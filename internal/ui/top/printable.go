package top

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"github.com/parley/parley/internal/sys/screen"
	"github.com/parley/parley/internal/text"
)

const (
	// maxMarks is how many combining marks a letter may carry. More can paint over other rows.
	maxMarks = 2
	tabStop  = "    "
)

// printable is anyone's text with nothing that a terminal would act on, or lay out otherwise than
// width does. Only newlines stay. What a person approves goes through dialog.Show instead.
func printable(s string) string {
	var b strings.Builder
	room := 0 // for marks, on the last letter
	for _, r := range text.Clean(s) {
		isMark := unicode.In(r, unicode.Mn, unicode.Me)
		switch {
		case r == '\t':
			b.WriteString(tabStop)
		case r <= unicode.MaxASCII:
			b.WriteRune(r)
		case isEmojiGlue(r):
		case unicode.Is(unicode.Zs, r):
			b.WriteByte(' ')
		case isMark && room > 0:
			b.WriteRune(r)
			room--
			continue
		case isMark || !unicode.IsPrint(r) || width(string(r)) == 0:
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			b.WriteRune(r)
		}
		room = 0
		if unicode.In(r, unicode.Letter, unicode.Mc) { // In Indic scripts a vowel sign carries marks too.
			room = maxMarks
		}
	}
	return b.String()
}

// printableScreen is printable for a pane's capture, whose colours stay. It closes up the empty rows
// that keep a program's input box at the foot of its pane.
func printableScreen(capture string) string {
	rows := slices.CompactFunc(screen.Restyle(capture, printable), func(a, b string) bool { return a == "" && b == "" })
	return strings.Trim(strings.Join(rows, "\n"), "\n")
}

// isEmojiGlue is true of the joiners and modifiers, over whose width terminals disagree.
func isEmojiGlue(r rune) bool {
	isSkinTone := r >= 0x1f3fb && r <= 0x1f3ff
	return isSkinTone || unicode.In(r, unicode.Join_Control, unicode.Variation_Selector)
}

// width counts columns as Bubble Tea's renderer does.
func width(s string) int { return ansi.StringWidthWc(s) }

// clip cuts one of our own lines, which may be styled, to a number of columns.
func clip(line string, columns int) string { return ansi.TruncateWc(line, max(columns, 0), "…") }

// pad is clip that also fills the columns.
func pad(line string, columns int) string {
	line = clip(line, columns)
	return line + strings.Repeat(" ", max(columns-width(line), 0))
}

// oneLine makes anyone's text, of any length, one line that fits.
func oneLine(s string, columns int) string {
	return clip(printable(text.Line(s, max(columns, 0)+1)), columns)
}
