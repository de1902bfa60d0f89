package harness

import (
	"slices"
	"strings"

	"github.com/parley/parley/internal/screen"
)

// readGemini finds the box below the last rule: a line of hints, what has been
// typed, and a footer.
func readGemini(s screen.Screen) Sight {
	top := screen.Last(s.Lines, isRule)
	rows := tail(s.Lines[top+1:], len(s.Lines))
	first := slices.IndexFunc(rows, func(row screen.Line) bool {
		return strings.HasPrefix(row.Text, " >") || strings.HasPrefix(row.Text, " *")
	})
	working := strings.Contains(s.Title, "Working")
	if top < 0 || first < 0 || first > 5 || screen.Has(rows, "╭", "╰") || !working && !strings.Contains(s.Title, "Ready") {
		return dialog(s, "Allow execution of", "Apply this change?", "Do you trust the files", "How would you like to authenticate", "● 1.")
	}
	end := first + 1
	for end < len(rows) && (rows[end].Text == "" || strings.HasPrefix(rows[end].Text, "   ")) {
		end++
	}
	if !holdsCursor(s, top+1+first, top+1+end) || len(rows)-end >= maxFooter {
		return Sight{}
	}
	if strings.HasPrefix(rows[first].Text[2:], " /") { // The rows below a command are its menu.
		end = first + 1
	}
	box := inputBox{above: s.Lines[:top], input: typed(rows[first:end], rows[first].Text[1:2])}
	if box.input == "Type your message or @path/to/file" {
		box.input = ""
	}
	return box.sight(working, !hasTurn(box.above, ">"))
}
