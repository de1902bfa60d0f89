package dialog

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/parley/parley/internal/text"
)

const (
	// MaxDetail is the longest detail, in bytes, that can be answered from outside its pane.
	MaxDetail = 16 << 10
	// maxSummary is the most characters of a dialog's one line.
	maxSummary = 200
	// Longer runs than these could push the rest of a command out of sight.
	maxSpaces     = 24
	maxBlankLines = 2
	// maxMarks is how many combining marks may sit on one character.
	maxMarks = 2
)

// Show renders an agent's text so that a person sees all of it. The result has only visible
// characters, spaces and newlines. Anything else is named in angle quotes, such as ‹tab› or
// ‹U+202E›, and so is padding, such as ‹300 spaces›. Those quotes are never the agent's own.
//
// The caller still has to wrap long lines, and set the text apart from its own.
func Show(s string) string {
	var shown []string
	blanks := 0
	endBlanks := func() {
		if blanks > maxBlankLines {
			shown = append(shown, fmt.Sprintf("‹%d blank lines›", blanks))
		} else {
			shown = append(shown, make([]string, blanks)...)
		}
		blanks = 0
	}
	for line := range strings.SplitSeq(s, "\n") {
		if line == "" {
			blanks++
			continue
		}
		endBlanks()
		shown = append(shown, showLine(line))
	}
	endBlanks()
	return strings.Join(shown, "\n")
}

func showLine(line string) string {
	var b strings.Builder
	marks := 0
	for line != "" {
		if rest := strings.TrimLeft(line, " "); rest != line {
			b.WriteString(showSpaces(len(line)-len(rest), rest))
			line = rest
			continue
		}
		r, size := utf8.DecodeRuneInString(line)
		marks++
		if !unicode.IsMark(r) {
			marks = 0
		}
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&b, "‹byte %02X›", line[0])
		case r == '\t':
			b.WriteString("‹tab›")
		case !isVisible(r) || marks > maxMarks:
			fmt.Fprintf(&b, "‹%U›", r)
		default:
			b.WriteRune(r)
		}
		line = line[size:]
	}
	return b.String()
}

// showSpaces also counts spaces that end a line, since after a backslash they change a command.
func showSpaces(count int, rest string) string {
	if count > maxSpaces || rest == "" {
		return "‹" + text.Count(count, "space") + "›"
	}
	return strings.Repeat(" ", count)
}

func isVisible(r rune) bool {
	const blankBraille = '\u2800'
	drawsNothing := r == blankBraille || unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
	return unicode.IsPrint(r) && !drawsNothing && r != '‹' && r != '›'
}

// Summary is Show on one short line. It says so if it leaves anything out.
func Summary(s string) string {
	const cutNotice = " ‹cut short›"
	line := strings.ReplaceAll(Show(text.Cut(s, MaxDetail)), "\n", "‹newline›")
	if len(s) <= MaxDetail && utf8.RuneCountInString(line) <= maxSummary {
		return line
	}
	return text.Cut(line, maxSummary-utf8.RuneCountInString(cutNotice)) + cutNotice
}
