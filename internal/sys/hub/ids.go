package hub

import "fmt"

// NextID is the id for a table's next row. Whatever deletes from such a table keeps its
// last row, so that no id is given twice.
func (tx *Tx) NextID(table string) (int64, error) {
	var id int64
	err := tx.Batch(NextIDQuery(table, &id))
	return id, err
}

// NextIDQuery is NextID as part of a Batch.
func NextIDQuery(table string, id *int64) Query {
	return Query{
		SQL:  `SELECT coalesce(max(id), 0) + 1 FROM ` + table,
		Each: func(row Row) error { return row.Scan(id) },
	}
}

// FirstIDFrom is a table's lowest id that is at least from. The table must have one.
func (tx *Tx) FirstIDFrom(table string, from int64) (int64, error) {
	return Value[int64](tx.Row(`SELECT min(id) FROM `+table+` WHERE id >= $1`, from))
}

// Span is the ids from Start up to, and not including, End.
type Span struct{ Start, End int64 }

// Holds is the condition that a column's value is in the span.
func (s Span) Holds(column string) string {
	return fmt.Sprintf("%[1]s >= %[2]d AND %[1]s < %[3]d", column, s.Start, s.End)
}

// Prunable is how the owner of a table with ids offers it for pruning.
type Prunable struct {
	Table string
	// Delete removes the rows of a span that date from before a time and are no longer
	// needed. It gives their number.
	Delete func(tx *Tx, span Span, before Time) (int64, error)
}
