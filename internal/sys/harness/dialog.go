package harness

import (
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/screen"
	"github.com/parley/parley/internal/text"
)

// hintRows is how near the end of the screen a dialog names its keys.
const hintRows = 4

// The patterns are compiled on first use, since most commands read no screen.
var (
	keyHint      = text.Pattern(`(?i)(^|[^(\w])(enter|esc) (to )?(confirm|continue|select|cancel|reject|back|close|submit|dismiss)\b`)
	chosenOption = text.Pattern(`^ *(│ *[❯›●]|\(checked\)) `)
)

// isKeyHint matches a row such as "enter to confirm · esc to cancel".
func isKeyHint(text string) bool { return keyHint().MatchString(text) }

// isChosenOption matches the highlighted option of a dialog that names no keys.
func isChosenOption(text string) bool { return chosenOption().MatchString(text) }

// readDialog reads a screen that has no input box, and so never gets keys. The screen counts
// as a dialog only if it ends in key hints or options, so that a question in the conversation
// is not taken for a dialog. titles identify the dialogs that ask no question.
func readDialog(s screen.Screen, titles ...string) ScreenState {
	namesKeys := screen.Last(lastRows(s.Lines, hintRows), isKeyHint) >= 0
	if !namesKeys && !endsInOptions(s.Lines) {
		return ScreenState{}
	}
	return ScreenState{Activity: Dialog, Input: dialogQuestion(s.Lines, titles)}
}

// endsInOptions reports whether the last thing drawn is a list to choose from.
func endsInOptions(lines []screen.Line) bool {
	for _, line := range slices.Backward(trimBlankEnd(lines)) {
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

// dialogQuestion returns what a dialog asks: the title or question nearest its end.
func dialogQuestion(rows []screen.Line, titles []string) string {
	for _, row := range slices.Backward(rows) {
		text := strings.Trim(row.Text, " │┃△")
		for _, title := range titles {
			if strings.HasPrefix(text, title) {
				return title
			}
		}
		asked, _, hasQuestionMark := strings.Cut(text+" ", "? ")
		isQuestion := hasQuestionMark && asked != "" && strings.TrimSpace(asked) == asked
		if isQuestion {
			return asked + "?"
		}
		if isAnswer(row) { // The search has left the dialog, and reached the conversation.
			break
		}
	}
	return "a question on its screen"
}
