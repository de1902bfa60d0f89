package harness

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/parley/parley/internal/sys/screen"
)

// hintRows is how near the end of the screen a dialog names its keys.
const hintRows = 4

// The patterns are compiled on first use, since most commands read no screen.
var (
	keyHint = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(^|[^(\w])(enter|esc) (to )?(confirm|continue|select|cancel|reject|back|close|submit|dismiss)\b`)
	})
	chosenOption = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^ *(│ *[❯›●]|\(checked\)) `)
	})
)

// isKeyHint matches a row such as "enter to confirm · esc to cancel".
func isKeyHint(text string) bool { return keyHint().MatchString(text) }

// isChosenOption matches the highlighted option of a dialog that names no keys.
func isChosenOption(text string) bool { return chosenOption().MatchString(text) }

// readDialog is the ScreenState of a screen with no input box, which gets no keys whatever it
// shows. It is a dialog only if it ends as one does, so that a question in the
// conversation is not taken for one. A title names a dialog that asks no question.
func readDialog(s screen.Screen, titles ...string) ScreenState {
	namesKeys := screen.Last(tail(s.Lines, hintRows), isKeyHint) >= 0
	if !namesKeys && !endsInOptions(s.Lines) {
		return ScreenState{}
	}
	return ScreenState{Activity: Dialog, Input: question(s.Lines, titles)}
}

// endsInOptions reports whether the last thing drawn is a list to choose from.
func endsInOptions(lines []screen.Line) bool {
	for _, line := range slices.Backward(tail(lines, len(lines))) {
		if isChosenOption(line.Text) {
			return true
		}
		text := strings.TrimSpace(line.Text)
		if !hasAnyPrefix(text, "│", "╰") && !isNumbered(text) {
			return false
		}
	}
	return false
}

// isNumbered reports whether text begins as an item of a numbered list does.
func isNumbered(text string) bool {
	rest := strings.TrimLeft(text, "0123456789")
	return rest != text && strings.HasPrefix(rest, ". ")
}

// question is what a dialog asks: the title or question nearest its end.
func question(rows []screen.Line, titles []string) string {
	for _, row := range slices.Backward(rows) {
		text := strings.Trim(row.Text, " │┃△")
		for _, title := range titles {
			if strings.HasPrefix(text, title) {
				return title
			}
		}
		if asked, _, found := strings.Cut(text+" ", "? "); found && strings.TrimSpace(asked) == asked && asked != "" {
			return asked + "?"
		}
		// This is the conversation already.
		if hasAnyPrefix(row.Text, "● ", "• ", "✦ ") {
			break
		}
	}
	return "a question on its screen"
}
