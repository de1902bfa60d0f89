// Package archive exports and imports a whole hub as JSON Lines, the same on either
// engine, and prunes what is old.
//
// An export's first line gives its format, and its last line counts its rows. Each line
// between them is one row of one table. The search index is left out, and is rebuilt on import.
package archive

import "github.com/parley/parley/internal/sys/hub"

// line is one line of an export. The first has Format, the last has Rows, and each of
// the others has Table and Row.
type line[V any] struct {
	Format int          `json:"parley_format,omitempty"`
	Table  string       `json:"table,omitempty"`
	Row    map[string]V `json:"row,omitempty"`
	Rows   *int64       `json:"rows,omitempty"`
}

// newValue gives a pointer to scan or decode a column's value into. It points to a second
// pointer, which is nil for NULL.
func newValue(column hub.Column) any {
	switch column.Kind {
	case hub.KindInt:
		return new(*int64)
	case hub.KindFloat:
		return new(*float64)
	case hub.KindBool:
		return new(*bool)
	default:
		return new(*string)
	}
}
