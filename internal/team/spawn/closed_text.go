package spawn

import (
	"strings"

	"github.com/parley/parley/internal/text"
)

// maxLeftoversWidth is the most characters that a list of files or processes takes.
const maxLeftoversWidth = 400

func listOnOneLine(names []string) string {
	return text.Line(strings.Join(names, ", "), maxLeftoversWidth)
}

// Lines say what was kept, ended and deleted. They leave out the notes.
func (c Closed) Lines() []string {
	lines := []string{"closed " + c.Handle}
	add := func(label, value string) {
		if value != "" {
			lines = append(lines, label+" "+value)
		}
	}
	add("kept the worktree", c.Worktree)
	add("kept the unmerged branch", c.Branch)
	add("saved its work as", c.Saved)
	add("ended the processes that it left running:", listOnOneLine(c.Ended))
	add("kept what exists nowhere else in", c.Trash)
	add("  its files there:", listOnOneLine(c.InTrash))
	add("deleted what can be rebuilt:", listOnOneLine(c.Ignored))
	return lines
}
