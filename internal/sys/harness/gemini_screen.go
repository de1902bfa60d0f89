package harness

import (
	"slices"
	"strings"
	"time"

	"github.com/parley/parley/internal/sys/screen"
	"github.com/parley/parley/internal/text"
)

var geminiBoxes = []boxStyle{
	{mark: " >", indent: "   ", isPlaceholder: isGeminiPlaceholder},
	{mark: " *", indent: "   ", isPlaceholder: isGeminiPlaceholder}, // with --yolo
	{mark: ">", isPlaceholder: isGeminiPlaceholder},                 // for a screen reader
}

// geminiPlaceholders are what an empty input box shows. Gemini CLI does not dim them, so they
// are known by their text. The last two belong to its vim mode.
var geminiPlaceholders = []string{"Type your message or @path/to/file", "Press 'Esc' for NORMAL mode.", "Press 'i' for INSERT mode."}

// isGeminiPlaceholder also accepts a placeholder that a narrow pane has cut short. A
// placeholder is drawn further from the mark than typed text is.
func isGeminiPlaceholder(row screen.Line) bool {
	const minLength = 10
	afterMark := strings.TrimLeft(strings.TrimSpace(row.Text), ">*")
	text := strings.TrimSpace(afterMark)
	if !strings.HasPrefix(afterMark, "   ") || len(text) < minLength {
		return false
	}
	return slices.ContainsFunc(geminiPlaceholders, func(whole string) bool { return strings.HasPrefix(whole, text) })
}

// geminiStatusRows is how far above the box the spinner may be.
const geminiStatusRows = 7

func readGemini(s screen.Screen) ScreenState {
	box, found := findGeminiBox(s)
	if !found {
		state := readWithoutBox(s, box, "How would you like to authenticate")
		if state.Activity == Dialog {
			return withGeminiLimit(state, s.Lines, time.Now())
		}
		return state
	}
	if strings.HasPrefix(box.input, "/") { // The rows below a command are its menu.
		box.input, _, _ = strings.Cut(box.input, "\n")
	}
	progress := lastMatch(lastRows(box.above, geminiStatusRows), func(text string) bool {
		// A tip is shown only during a turn, and may be drawn over the spinner.
		return isSpinning(text) || strings.Contains(text, "(esc to cancel") || strings.HasPrefix(text, "Tip: ")
	})
	if strings.HasPrefix(s.Title, "✦") { // In a narrow pane, only the title may show it.
		progress += s.Title
	}
	state := box.state(boxSigns{progress: progress, fresh: !hasTurn(box.above, "> ", "✦ ", "User: ", "Model: ")})
	state.Limit = stalledBy(geminiRetry(), lastMatch(lastRows(box.above, geminiStatusRows), isSpinning))
	return state
}

// geminiRetry matches the spinner's row between two requests that were refused.
var geminiRetry = text.Pattern(`^\W*Rate limit reached\..*\(Attempt (\d+)/`)

// withGeminiLimit recognises the dialog that Gemini CLI opens at a limit, by the first row in its frame.
func withGeminiLimit(dialog ScreenState, lines []screen.Line, now time.Time) ScreenState {
	top := screen.Last(lines, func(row string) bool { return strings.HasPrefix(strings.TrimSpace(row), "╭") })
	content := strings.TrimLeft(screen.Join(lines[top+1:]), " │\n")
	if top >= 0 && strings.HasPrefix(content, "Usage limit reached for ") {
		dialog.Input = "whether to keep trying after its usage limit"
		dialog.Limit = Limit{Hit: true, ResetsAt: resetIn(content, now)}
	}
	return dialog
}

// findGeminiBox finds the input box. It cannot rely on the cursor: depending on the version,
// the settings and the focus, the cursor is in the box, below it, or where drawing last ended.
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
		hasDraftIndent := indented && !strings.HasPrefix(text, "    ")
		if row.Text != "" && !hasDraftIndent {
			break
		}
		if text != "" {
			box.input += "\n" + text
		}
	}
	return box
}
