package top

import (
	"fmt"
	"slices"
	"strings"
)

const (
	// maxCell is the most columns for any cell but a row's last.
	maxCell = 16
	// minLastCell is the room that the other cells leave to the last, as far as they can.
	minLastCell = 24
)

// list is the entries of one view, with a cursor that stays on its entry while others come and go.
type list struct {
	entries []entry
	widths  []int
	cursor  int
	offset  int
	height  int
	// filter is the words that the view was searched for.
	filter   string
	isLoaded bool
}

func (l *list) selected() entry {
	if l.cursor >= len(l.entries) {
		return entry{}
	}
	return l.entries[l.cursor]
}

// replace leaves the cursor in its row if its entry has gone.
func (l *list) replace(entries []entry) {
	id := l.selected().id
	if i := slices.IndexFunc(entries, func(e entry) bool { return e.id == id }); i >= 0 {
		l.cursor = i
	}
	l.entries = entries
	l.cursor = max(min(l.cursor, len(entries)-1), 0)
	l.isLoaded = true
	l.widths = nil
	for _, e := range entries {
		if l.widths == nil {
			l.widths = make([]int, len(e.cells)-1)
		}
		for i := range l.widths {
			l.widths[i] = max(l.widths[i], width(oneLine(e.cells[i].text, maxCell)))
		}
	}
}

func (l *list) move(rows int) {
	l.cursor = max(min(l.cursor+rows, len(l.entries)-1), 0)
	l.offset = max(min(l.offset, l.cursor), l.cursor-l.height+1, 0)
}

func (l *list) resize(height int) {
	l.height = max(height, 0)
	l.offset = max(min(l.offset, l.cursor, len(l.entries)-l.height), 0)
}

// visible gives the indexes of the entries in view. Only a key scrolls the list down. If new entries
// have pushed the selected one out of view, it takes the last row.
func (l *list) visible() []int {
	var indexes []int
	for i := l.offset; i < min(l.offset+l.height, len(l.entries)); i++ {
		indexes = append(indexes, i)
	}
	if last := len(indexes) - 1; last >= 0 && l.cursor > indexes[last] {
		indexes[last] = l.cursor
	}
	return indexes
}

func (l *list) panel(t *theme, title string, columns int) panel {
	box := panel{title: title, border: accent, isFlush: true}
	widths := l.fittedWidths(columns)
	for _, i := range l.visible() {
		box.lines = append(box.lines, l.line(t, i, widths, columns))
	}
	if len(l.entries) > 0 {
		box.position = fmt.Sprintf("%d of %d", l.cursor+1, len(l.entries))
	}
	return box
}

// fittedWidths takes from the widest cells until the last has its room.
func (l *list) fittedWidths(columns int) []int {
	const narrowest = 8
	widths := slices.Clone(l.widths)
	room := columns - minLastCell
	for _, w := range widths {
		room -= w + 2
	}
	for ; room < 0 && len(widths) > 0 && slices.Max(widths) > narrowest; room++ {
		widths[slices.Index(widths, slices.Max(widths))]--
	}
	return widths
}

func (l *list) line(t *theme, index int, widths []int, columns int) string {
	styles := &t.normal
	mark := "  "
	if index == l.cursor {
		styles = &t.selected
		mark = "> "
	}
	var b strings.Builder
	b.WriteString(styles[accent].Render(mark))
	room := columns - len(mark)
	for i, cell := range l.entries[index].cells {
		shown := pad(oneLine(cell.text, room-1), room)
		if i < len(widths) && widths[i] == 0 {
			continue
		}
		if i < len(widths) {
			shown = pad(oneLine(cell.text, widths[i]), min(widths[i]+2, room))
		}
		b.WriteString(styles[cell.tone].Render(shown))
		room -= width(shown)
	}
	return b.String()
}
