package harness

import (
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/screen"
	"github.com/parley/parley/internal/text"
)

// OptionKeys are the keys that choose a dialog's options to allow once, and to refuse.
type OptionKeys struct{ Allow, Deny rune }

// EscapeKey is the Escape key, in OptionKeys.
const EscapeKey = '\x1b'

// firstOption matches the row that begins a dialog's list, and gives that option's name.
var firstOption = text.Pattern(`^(?:[❯›●] )?1\. (.*)$`)

// dialogRows is a dialog's text, without its frame and padding.
type dialogRows struct {
	// body is what comes before the options.
	body []string
	// first is the name of the first option, and rest is all that follows it, squeezed.
	first, rest string
	// lacksTop is set if the start of its frame has scrolled away.
	lacksTop bool
}

// splitAtOptions goes by the last list, since the command that is asked about may hold one.
func splitAtOptions(rows []string) dialogRows {
	for i, row := range slices.Backward(rows) {
		if option := firstOption().FindStringSubmatch(row); option != nil {
			return dialogRows{body: rows[:i], first: option[1], rest: screen.Squeeze(strings.Join(rows[i+1:], ""))}
		}
	}
	return dialogRows{}
}

func trimmedRows(lines []screen.Line) []string {
	rows := make([]string, len(lines))
	for i, line := range lines {
		rows[i] = strings.TrimSpace(line.Text)
	}
	return rows
}

// framedDialog reads the last frame that is drawn at the screen's edge.
func framedDialog(s screen.Screen) dialogRows {
	end := screen.Last(s.Lines, func(row string) bool { return strings.HasPrefix(row, "╰") })
	if end < 0 {
		return dialogRows{}
	}
	top := screen.Last(s.Lines[:end], func(row string) bool { return !strings.HasPrefix(row, "│") })
	var rows []string
	for _, line := range s.Lines[top+1 : end] {
		rows = append(rows, unframed(line.Text))
	}
	d := splitAtOptions(rows)
	d.lacksTop = top < 0 || !strings.HasPrefix(s.Lines[top].Text, "╭")
	return d
}

func unframed(row string) string {
	return strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(row, "│"), "│"))
}

// inset is the text in the last frame within the body, squeezed.
func (d dialogRows) inset() string {
	var content string
	for _, row := range d.body {
		if strings.HasPrefix(row, "╭") {
			content = ""
		}
		if strings.HasPrefix(row, "│") {
			content += screen.Squeeze(unframed(row))
		}
	}
	return content
}

// insetIs reports whether the body has all of this text in a frame of its own, and no more.
func (d dialogRows) insetIs(subject string) bool {
	return !d.lacksTop && d.inset() == screen.Squeeze(subject)
}

// asks reports whether the body ends in this question.
func (d dialogRows) asks(question string) bool {
	return strings.HasSuffix(screen.Squeeze(strings.Join(d.body, "")), screen.Squeeze(question))
}

// offers reports whether the dialog has these two options, of which allow comes first.
func (d dialogRows) offers(allow, deny string) bool {
	return d.first == allow && strings.Contains(d.rest, screen.Squeeze(". "+deny))
}
