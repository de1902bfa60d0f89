package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/parley/parley/internal/text"
)

// maxCellWidth is the most characters that a table's cell shows.
const maxCellWidth = 120

// minColumns is how many columns stay in a table, however narrow the terminal is.
const minColumns = 2

// tableOr prints rows in columns, or the line ifEmpty if there are no rows. It leaves out
// any column that is empty in every row. The columns that do not fit a terminal go below each row.
func (p *printer) tableOr(ifEmpty string, header []string, rows [][]string) {
	if len(rows) == 0 {
		p.linef("%s", ifEmpty)
		return
	}
	columns := usedColumns(len(header), rows)
	inTable := len(header)
	lines := alignRows(header, rows, columns)
	for inTable > minColumns && p.isTooWide(lines) {
		inTable--
		lines = alignRows(header, rows, columns[:inTable])
	}
	p.linef("%s", lines[0])
	for i, row := range rows {
		p.linef("%s", lines[i+1])
		for column := inTable; column < len(row); column++ {
			p.lineIfSet("  "+strings.ToLower(header[column])+":", text.Line(row[column], maxCellWidth))
		}
	}
}

func (p *printer) isTooWide(lines []string) bool {
	if p.file == nil {
		return false
	}
	width, _, err := term.GetSize(int(p.file.Fd()))
	if err != nil || width == 0 {
		return false
	}
	return slices.ContainsFunc(lines, func(line string) bool { return ansi.StringWidth(line) > width })
}

// alignRows gives a line for the header, and one for each row.
func alignRows(header []string, rows [][]string, used []bool) []string {
	var b strings.Builder
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, formatRow(header, used))
	for _, row := range rows {
		fmt.Fprintln(table, formatRow(row, used))
	}
	table.Flush()
	return strings.Split(b.String(), "\n")
}

// usedColumns reports for each column whether any row has a value in it.
func usedColumns(count int, rows [][]string) []bool {
	used := make([]bool, count)
	for _, row := range rows {
		for column, cell := range row {
			if cell != "" {
				used[column] = true
			}
		}
	}
	return used
}

func formatRow(row []string, used []bool) string {
	var cells []string
	for column, cell := range row {
		if column < len(used) && used[column] {
			cells = append(cells, cmp.Or(text.Line(cell, maxCellWidth), "-"))
		}
	}
	return strings.Join(cells, "\t")
}
