package harness

import (
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/screen"
)

var geminiBoxes = []boxStyle{
	{mark: " >", indent: "   ", isPlaceholder: isGeminiPlaceholder},
	{mark: " *", indent: "   ", isPlaceholder: isGeminiPlaceholder}, // with --yolo
	{mark: ">", isPlaceholder: isGeminiPlaceholder},                 // for a screen reader
}

// geminiPlaceholders are not dim. The last two are those of its vim mode.
var geminiPlaceholders = []string{"Type your message or @path/to/file", "Press 'Esc' for NORMAL mode.", "Press 'i' for INSERT mode."}

// isGeminiPlaceholder allows for a narrow pane, which cuts it short. It stands further
// from the mark than typed text does.
func isGeminiPlaceholder(row screen.Line) bool {
	const shortest = 10
	text, spaced := strings.CutPrefix(strings.TrimLeft(strings.TrimSpace(row.Text), ">*"), "   ")
	text = strings.TrimSpace(text)
	return spaced && len(text) >= shortest && slices.ContainsFunc(geminiPlaceholders, func(whole string) bool { return strings.HasPrefix(whole, text) })
}

// geminiStatusRows is how far above the box the spinner may be.
const geminiStatusRows = 7

func readGemini(s screen.Screen) ScreenState {
	box, found := findGeminiBox(s)
	if !found {
		return box.orDialog(s, "How would you like to authenticate")
	}
	if strings.HasPrefix(box.input, "/") { // The rows below a command are its menu.
		box.input, _, _ = strings.Cut(box.input, "\n")
	}
	progress := lastMatch(tail(box.above, geminiStatusRows), func(text string) bool {
		// A tip is shown only during a turn, and may be drawn over the spinner.
		return isSpinning(text) || strings.Contains(text, "(esc to cancel") || strings.HasPrefix(text, "Tip: ")
	})
	if strings.HasPrefix(s.Title, "✦") { // In a narrow pane, only the title may show it.
		progress += s.Title
	}
	return box.sight(progress, !hasTurn(box.above, "> ", "✦ ", "User: ", "Model: "))
}

// findGeminiBox cannot count on the cursor. Depending on the version, the settings and the
// focus, that is in the box, below it, or wherever drawing last ended.
func findGeminiBox(s screen.Screen) (inputBox, bool) {
	lowest, found := lowestBox(s, geminiBoxes...)
	if found {
		return withRestOfDraft(lowest), true
	}
	if box, found := boxAtCursor(s, geminiBoxes...); found && !box.isFollowed() { // a draft with blank rows
		return box, true
	}
	return lowest, false
}

// withRestOfDraft adds what is typed below a blank row. The footer has another indent.
func withRestOfDraft(box inputBox) inputBox {
	if box.input == "" {
		return box
	}
	for _, row := range box.below {
		text, indented := strings.CutPrefix(row.Text, geminiBoxes[0].indent)
		if row.Text != "" && (!indented || strings.HasPrefix(text, "    ")) {
			break
		}
		if text != "" {
			box.input += "\n" + text
		}
	}
	return box
}
