package archive

import (
	"context"
	"encoding/json"
	"io"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/dialog"
)

// Export writes one snapshot of the hub.
func Export(ctx context.Context, h *hub.Hub, w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return h.Read(ctx, func(tx *hub.Tx) error { return exportHub(tx, encoder) })
}

func exportHub(tx *hub.Tx, encoder *json.Encoder) error {
	if err := tx.ExtendDeadlines(); err != nil {
		return err
	}
	tables, err := tx.Tables()
	if err != nil {
		return err
	}
	if err := encoder.Encode(line[any]{Format: tx.Format()}); err != nil {
		return err
	}
	var total int64
	for _, table := range tables {
		if table.Name == dialog.Table {
			continue
		}
		count, err := exportTable(tx, table, encoder)
		if err != nil {
			return err
		}
		total += count
	}
	return encoder.Encode(line[any]{Rows: &total})
}

// exportTable writes a table's rows, and gives their number.
func exportTable(tx *hub.Tx, table hub.Table, encoder *json.Encoder) (int64, error) {
	// values and current share their pointers, so scanning a row fills in the line.
	values := make([]any, len(table.Columns))
	current := line[any]{Table: table.Name, Row: map[string]any{}}
	for i, column := range table.Columns {
		values[i] = newValue(column)
		current.Row[column.Name] = values[i]
	}
	var count int64
	err := tx.Each(func(row hub.Row) error {
		if err := row.Scan(values...); err != nil {
			return err
		}
		count++
		return encoder.Encode(current)
	}, table.SelectAll())
	return count, err
}
