package cli

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/parley/parley/internal/text"
)

// maxCellWidth is the most characters that a table's cell shows.
const maxCellWidth = 120

// tableOr prints rows in columns, or the line ifEmpty if there are no rows. It leaves out
// any column that is empty in every row.
func (p *printer) tableOr(ifEmpty string, header []string, rows [][]string) {
	if len(rows) == 0 {
		p.linef("%s", ifEmpty)
		return
	}
	columns := usedColumns(len(header), rows)
	table := tabwriter.NewWriter(p.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, formatRow(header, columns))
	for _, row := range rows {
		fmt.Fprintln(table, formatRow(row, columns))
	}
	table.Flush()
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
		if used[column] {
			cells = append(cells, cmp.Or(text.Line(cell, maxCellWidth), "-"))
		}
	}
	return strings.Join(cells, "\t")
}
