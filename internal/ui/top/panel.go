package top

import (
	"strings"

	"charm.land/lipgloss/v2"
)

// panel is some lines in a frame.
type panel struct {
	// title is anyone's text.
	title string
	// position is written into the foot of the frame.
	position string
	border   tone
	// lines are printable and styled.
	lines []string
	// isFlush leaves no margin between the frame and the lines.
	isFlush bool
}

// draw gives exactly the area's rows, each of exactly its width.
func (p panel) draw(t *theme, area size) []string {
	frame := lipgloss.RoundedBorder()
	inner := area.width - 2
	title := label(oneLine(p.title, inner-3))
	position := label(clip(p.position, inner-3))
	lines := []string{
		t.paint(p.border, frame.TopLeft+frame.Top) + t.paint(strong, title) +
			t.paint(p.border, strings.Repeat(frame.Top, inner-1-width(title))+frame.TopRight),
	}
	side := t.paint(p.border, frame.Left)
	for i := range area.height - borderRows {
		line := ""
		if i < len(p.lines) {
			line = p.lines[i]
		}
		if !p.isFlush {
			line = " " + line
		}
		lines = append(lines, side+pad(line, inner)+side)
	}
	foot := frame.BottomLeft + strings.Repeat(frame.Bottom, inner-1-width(position)) + position + frame.Bottom + frame.BottomRight
	return append(lines, t.paint(p.border, foot))
}

func label(s string) string {
	if s == "" {
		return ""
	}
	return " " + s + " "
}
