package harness

import (
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/parley/parley/internal/sys/screen"
)

var (
	claudeBox = boxStyle{mark: "❯", indent: "  "}
	// With --ax-screen-reader the footer is above the box.
	claudePlainBox = boxStyle{mark: "$"}
)

// claudeSpinner is compiled once, as a screen is read many times a second, and not at start-up.
// With reduced motion its glyph is that of an answer.
var claudeSpinner = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([·✢✳✶✻✽*] [^·]*…|● \S+…( \(|$))`)
})

func readClaude(s screen.Screen) ScreenState {
	box, found := findClaudeBox(s)
	if !found {
		return box.orDialog(s, "Select login method", "Held message")
	}
	// Over a draft, a dialog leaves the box in place.
	if box.input != "" && screen.Has(tail(box.above, hintRows), "clear your message to answer") {
		return ScreenState{Activity: Dialog, Input: question(box.above, nil)}
	}
	if isClaudeSuggestion(box, s.Cursor) {
		box.input = ""
	}
	return box.sight(claudeProgress(box), !hasTurn(box.above, "❯ ", "you: "))
}

// findClaudeBox goes by the cursor even though it is hidden: Claude Code draws its own,
// and keeps the terminal's in the same place.
func findClaudeBox(s screen.Screen) (inputBox, bool) {
	if !s.Cursor.Known {
		return lowestBox(s, claudeBox)
	}
	if box, found := boxAtCursor(s, claudeBox); found {
		// One option of a question is a field to type in, with the same mark.
		isOption := isNumbered(box.input) && readDialog(s).Activity == Dialog
		return box, !isOption
	}
	box, found := boxAtCursor(s, claudePlainBox)
	if found && len(tail(box.below, 1)) > 0 { // Nothing follows it but more of a draft.
		box.input = strings.TrimSpace(box.input + "\n" + screen.Join(box.below))
	}
	return box, found && s.Cursor.Visible
}

// isClaudeSuggestion reports whether the box holds only dim text, whose first letter
// the cursor makes solid.
func isClaudeSuggestion(box inputBox, cursor screen.Cursor) bool {
	first := box.rows[0]
	return len(box.rows) == 1 && utf8.RuneCountInString(box.input) == 1 && first.Solid != first.Text && cursor.Column <= len(claudeBox.indent)
}

// claudeProgress is the spinner's row, and the footer's hint. Either can be missing: the
// spinner while text streams, and the hint while there is a draft.
func claudeProgress(box inputBox) string {
	progress := lastMatch(box.below, containing("esc to interrupt"))
	if claudePlainBox.begins(box.rows[0]) {
		progress = lastMatch(tail(box.above, hintRows), func(text string) bool {
			isSpinner := strings.HasSuffix(text, "…") && !strings.Contains(text, " ")
			return isSpinner || strings.Contains(text, "esc to interrupt")
		})
	}
	last := lastMatch(box.above, func(text string) bool { return text != "" && !hasAnyPrefix(text, " ", "─") })
	if claudeSpinner().MatchString(last) {
		progress += last
	}
	return progress
}
