package harness

import (
	_ "embed"
	"slices"
	"strings"

	"github.com/parley/parley/internal/screen"
)

// readOpenCode finds a box with a bar down its left side, whose last row names
// the agent and the model.
func readOpenCode(s screen.Screen) Sight {
	bottom := screen.Last(s.Lines, func(text string) bool { return strings.HasPrefix(strings.TrimSpace(text), "╹▀") })
	// A menu of commands sits on top of it, with a bar down both sides.
	top := screen.Last(s.Lines[:max(bottom, 0)], func(text string) bool {
		return !strings.HasPrefix(strings.TrimSpace(text), "┃") || strings.HasPrefix(strings.TrimSpace(text), "┃ /") && strings.Count(text, "┃") > 1
	}) + 1
	if bottom-top < 2 || !holdsCursor(s, top, bottom) {
		return dialog(s, "Permission required", "enter confirm")
	}
	// A side bar may share these rows, so they are cut at the box's right edge.
	edge := len([]rune(s.Lines[bottom].Text[:strings.LastIndex(s.Lines[bottom].Text, "▀")])) + 1
	rows := slices.Clone(s.Lines[top : bottom-1])
	for i, row := range rows {
		runes := []rune(row.Text)
		rows[i].Solid = string(runes[:min(edge, len(runes))])
	}
	box := inputBox{input: typed(rows, "┃")}
	fresh := strings.HasPrefix(box.input, "Ask anything")
	if fresh {
		box.input = ""
	}
	return box.sight(screen.Has(s.Lines[bottom:], "esc interrupt", "esc again", "■", "⬝"), fresh)
}
