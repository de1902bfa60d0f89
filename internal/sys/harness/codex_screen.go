package harness

import (
	"github.com/parley/parley/internal/sys/screen"
	"github.com/parley/parley/internal/text"
)

var codexBox = boxStyle{mark: "›", indent: "  ", isPlaceholder: isCodexPlaceholder}

// isCodexPlaceholder goes by style: the placeholder has many wordings, but is dim even with NO_COLOR.
func isCodexPlaceholder(row screen.Line) bool {
	return row.Solid == "›" && row.Text != row.Solid
}

// codexTimer matches "Working (1m 5s • esc to interrupt)", even where that is cut short.
var codexTimer = text.Pattern(`\((\d+[hm] )*\d+s •`)

// codexStatusRows is how far above the box the timer may be.
const codexStatusRows = 6

func readCodex(s screen.Screen) ScreenState {
	box, found := findCodexBox(s)
	if !found {
		return readWithoutBox(s, box, "Hooks need review", "Sign in with")
	}
	if screen.Has(box.below, "Waiting for startup") {
		return ScreenState{}
	}
	progress := lastMatch(lastRows(box.above, codexStatusRows), codexTimer().MatchString)
	if isSpinning(s.Title) { // While text streams, only the title may show it.
		progress += s.Title
	}
	if progress == "" { // With no title, only the footer does.
		progress = lastMatch(lastRows(box.below, 1), containing("· esc to interrupt", "· esc twice to interrupt"))
	}
	// With raw output a prompt has no mark, so only the last line of a turn shows that there was one.
	fresh := screen.Has(box.above, "OpenAI Codex") && !hasTurn(box.above, "› ", "Worked for ", "■ ")
	state := box.state(boxSigns{progress: progress, fresh: fresh})
	state.HasCommands = state.Activity == Ready && codexHasCommands(box)
	return state
}

// findCodexBox needs the cursor to be visible: a dialog has the same mark, and hides it.
func findCodexBox(s screen.Screen) (inputBox, bool) {
	if !s.Cursor.Known {
		return lowestBox(s, codexBox)
	}
	box, found := boxAtCursor(s, codexBox)
	return box, found && s.Cursor.Visible
}
