package harness

import (
	"strings"
	"unicode/utf8"

	"github.com/parley/parley/internal/sys/screen"
	"github.com/parley/parley/internal/text"
)

var (
	claudeBox = boxStyle{mark: "❯", indent: "  "}
	// With --ax-screen-reader the footer is above the box.
	claudePlainBox = boxStyle{mark: "$"}
)

// claudeSpinner matches the row that shows work in progress. With reduced motion, the row has
// the same glyph as an answer. The pattern is compiled once, on first use.
var claudeSpinner = text.Pattern(`^([·✢✳✶✻✽*] [^·]*…|● \S+…( \(|$))`)

// claudeRetry matches what takes the spinner's place between two requests that were refused.
var claudeRetry = text.Pattern(`(?i)^[·✢✳✶✻✽*] (?:429|rate limit).* attempt (\d+)/`)

func readClaude(s screen.Screen) ScreenState {
	box, found := findClaudeBox(s)
	if !found {
		return readWithoutBox(s, box, "Select login method", "Held message")
	}
	// Over a draft, a dialog leaves the box in place.
	if box.input != "" && screen.Has(lastRows(box.above, hintRows), "clear your message to answer") {
		return ScreenState{Activity: Dialog, Input: dialogQuestion(box.above, nil)}
	}
	if isClaudeSuggestion(box, s.Cursor) {
		box.input = ""
	}
	state := box.state(boxSigns{progress: claudeProgress(box), fresh: !hasTurn(box.above, "❯ ", "you: ")})
	if state.Activity == Working {
		state.Limit = stalledBy(claudeRetry(), claudeStatusRow(box))
	}
	return state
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
	if found && len(trimBlankEnd(box.below)) > 0 { // Only more of a draft can follow this box.
		box.input = strings.TrimSpace(box.input + "\n" + screen.Join(box.below))
	}
	return box, found && s.Cursor.Visible
}

// isClaudeSuggestion reports whether the box holds only dim text, whose first letter
// the cursor makes solid.
func isClaudeSuggestion(box inputBox, cursor screen.Cursor) bool {
	first := box.rows[0]
	hasOneSolidLetter := len(box.rows) == 1 && utf8.RuneCountInString(box.input) == 1
	hasDimText := first.Solid != first.Text
	cursorAtStart := cursor.Column <= len(claudeBox.indent)
	return hasOneSolidLetter && hasDimText && cursorAtStart
}

// claudeProgress is the spinner's row, and the footer's hint. Either can be missing: the
// spinner while text streams, and the hint while there is a draft.
func claudeProgress(box inputBox) string {
	progress := lastMatch(box.below, containing("esc to interrupt"))
	if claudePlainBox.begins(box.rows[0]) {
		progress = lastMatch(lastRows(box.above, hintRows), func(text string) bool {
			isSpinner := strings.HasSuffix(text, "…") && !strings.Contains(text, " ")
			return isSpinner || strings.Contains(text, "esc to interrupt")
		})
	}
	if row := claudeStatusRow(box); claudeSpinner().MatchString(row) {
		progress += row
	}
	return progress
}

// claudeStatusRow is the row where the spinner is drawn, if there is one.
func claudeStatusRow(box inputBox) string {
	return lastMatch(box.above, func(text string) bool { return text != "" && !hasAnyPrefix(text, " ", "─") })
}
