package harness

import (
	"github.com/parley/parley/internal/text"
)

// Interruption is how a program's turn is stopped. The zero Interruption is for a program
// with no known way.
type Interruption struct {
	// ByEscape is set if Escape stops a turn, and one Escape at an empty prompt does no harm.
	ByEscape bool
	// InsertModeHidesTurn is set if, in vim's insert mode, a turn may show no sign while its answer streams.
	InsertModeHidesTurn bool
	// EndCommands is the command that ends the shell commands which outlive a stopped turn.
	EndCommands string
}

// asksForEscapeAgain reports whether a footer wants a second Escape, for something that stops
// a turn. Copilot CLI forgets the first if the turn ends before the second.
func asksForEscapeAgain(footer string) bool {
	return containing("again to interrupt", "again to cancel", "again to edit prompt", "again to stop agents")(footer)
}

var (
	codexCommands = text.Pattern(`^\s*\d+ background terminals? running`)
	// insertMode matches the sign of vim's insert mode, in each harness's footer.
	insertMode = text.Pattern(`-- INSERT --|\[INSERT\]|  INSERT( |$)`)
)

// codexHasCommands reports whether the last row above the box tells of running shell commands.
func codexHasCommands(box inputBox) bool {
	return lastMatch(lastRows(box.above, 1), codexCommands().MatchString) != ""
}

func (b inputBox) isInserting() bool { return lastMatch(b.below, insertMode().MatchString) != "" }
