package top

import tea "charm.land/bubbletea/v2"

const (
	// wideColumns is the least width at which the preview is beside the list.
	wideColumns = 136
	// minStackedRows is the least height of a list with a preview below it.
	minStackedRows = 10
	// borderRows and borderColumns are what a panel's frame and margins take.
	borderRows    = 2
	borderColumns = 4
	// chromeRows are the tabs and the keys.
	chromeRows = 2
)

type size struct{ width, height int }

// isTiny reports whether a terminal has no room for a row of a list or a form.
func (s size) isTiny() bool { return s.width < 24 || s.height < 6 }

// inside is the room for text in a panel of this size.
func (s size) inside() size {
	return size{width: max(s.width-borderColumns, 0), height: max(s.height-borderRows, 0)}
}

// body is what is left between the tabs and the status lines.
func (m *model) body() size {
	if m.size.isTiny() {
		return size{}
	}
	return size{width: m.size.width, height: m.size.height - chromeRows - len(m.statusLines())}
}

// split divides the body. A panel with the zero size is not shown.
func (m *model) split() (listArea, previewArea size) {
	body := m.body()
	entries := len(m.list().entries)
	switch {
	case m.isZoomed:
		return size{}, body
	case entries == 0, body.width < wideColumns && body.height < minStackedRows:
		return body, size{}
	case body.width >= wideColumns:
		columns := body.width / 2
		return size{width: columns, height: body.height}, size{width: body.width - columns, height: body.height}
	}
	const minListRows = 3
	rows := min(max(entries, minListRows)+borderRows, body.height/2)
	return size{width: body.width, height: rows}, size{width: body.width, height: body.height - rows}
}

// arrange fits everything to the terminal, and gives the command that fetches what the preview lacks.
func (m *model) arrange() tea.Cmd {
	if m.overlay != nil {
		m.overlay.arrange(m, m.body())
		return nil
	}
	if m.size.isTiny() || m.loadErr != nil {
		return nil
	}
	m.arrangeList()
	if m.current == needsView && !m.isZoomed {
		for _, i := range m.list().visible() {
			delete(m.arrivals.unseen, m.list().entries[i].id)
		}
		m.arrangeList() // The banner may have gone.
	}
	_, previewArea := m.split()
	if previewArea == (size{}) { // A form is shown under its document, however little room there is.
		previewArea = m.body()
	}
	return m.arrangePreview(previewArea)
}

func (m *model) arrangeList() {
	if listArea, _ := m.split(); !m.isZoomed {
		m.list().resize(listArea.inside().height)
	}
}
