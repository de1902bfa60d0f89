package top

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
)

func TestNoSpaceOfACommandFallsAtABreak(t *testing.T) {
	for length := 50; length < 80; length++ {
		command := "rm -rf /tmp/" + strings.Repeat("x", length) + " /"
		d := openDesk(t, noColour, small, blockedAt("d1", command))
		d.keys("y")
		d.sees("x /")
		d = openDesk(t, noColour, small, needing(approval(1, "delete", command)))
		d.sees("x /")
	}
}

func TestABrokenLineFitsAnyTerminalAndKeepsEveryCharacter(t *testing.T) {
	const columns = 20
	for _, part := range []string{"\U0001F1E6;", "👍🏽", "हिंदी ", "a ", " ", "東 ", "⸻", "\u0d4e;"} {
		line := strings.Repeat(part, 50)
		rows := breakInWords(line, columns)
		if strings.Join(rows, "") != line {
			t.Errorf("%q became %q", line, rows)
		}
		for _, row := range rows {
			if max(width(row), ansi.StringWidth(row)) > columns {
				t.Errorf("%q does not fit", row)
			}
		}
	}
}
