package top

import (
	"fmt"
	"slices"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"
)

// pager shows part of a document.
type pager struct {
	document document
	rows     []row
	columns  int
	height   int
	offset   int
	// hasLeftEnd is set while the person has scrolled up from the last row.
	hasLeftEnd bool
}

// show lays the document out again only if it, or the width, has changed.
func (p *pager) show(d document, area size) {
	if area.width != p.columns || !slices.Equal(d.blocks, p.document.blocks) {
		p.rows = d.rows(area.width)
	}
	p.document = d
	p.columns = area.width
	p.height = max(area.height, 0)
	p.offset = min(p.offset, p.lastOffset())
	if d.followsEnd && !p.hasLeftEnd {
		p.offset = p.lastOffset()
	}
}

func (p *pager) lastOffset() int { return max(len(p.rows)-p.height, 0) }

// end is one past the last row in view.
func (p *pager) end() int { return min(p.offset+p.height, len(p.rows)) }

func (p *pager) scroll(rows int) {
	p.offset = max(min(p.offset+rows, p.lastOffset()), 0)
	p.hasLeftEnd = p.offset < p.lastOffset()
}

// press scrolls for a key that moves, and reports whether it was one.
func (p *pager) press(k tea.KeyPressMsg) bool {
	rows := rowsMoved(k, p.height, len(p.rows)) + rowsScrolled(k, p.height)
	if rows != 0 {
		p.scroll(rows)
	}
	return rows != 0
}

// rowsMoved is how far a key moves through total rows, of which page are in view.
func rowsMoved(k tea.KeyPressMsg, page, total int) int {
	switch {
	case key.Matches(k, keys.down):
		return 1
	case key.Matches(k, keys.up):
		return -1
	case key.Matches(k, keys.pageDown):
		return max(page-1, 1)
	case key.Matches(k, keys.pageUp):
		return -max(page-1, 1)
	case key.Matches(k, keys.last):
		return total
	case key.Matches(k, keys.first):
		return -total
	}
	return 0
}

// rowsScrolled is how far a key scrolls the preview.
func rowsScrolled(k tea.KeyPressMsg, page int) int {
	switch {
	case key.Matches(k, keys.scrollDown):
		return max(page/2, 1)
	case key.Matches(k, keys.scrollUp):
		return -max(page/2, 1)
	}
	return 0
}

func (p *pager) panel(t *theme, border tone) panel {
	box := panel{title: p.document.title, border: border}
	for _, r := range p.rows[p.offset:p.end()] {
		box.lines = append(box.lines, t.paint(r.gutter.tone, r.gutter.text)+t.paint(r.tone, r.text))
	}
	if len(p.rows) > p.height {
		box.position = fmt.Sprintf("lines %d-%d of %d", p.offset+1, p.end(), len(p.rows))
	}
	return box
}
