package archive

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/hub"
)

// Limits on one INSERT statement.
const (
	maxInsertRows  = 20
	maxInsertBytes = 1 << 20
)

// loader inserts the rows of an export, several to a statement.
type loader struct {
	tx      *hub.Tx
	tables  []hub.Table
	export  *reader
	pending insert
}

// insert is a statement that is being put together.
type insert struct {
	table hub.Table
	// tuples holds the placeholders of each row.
	tuples []string
	args   hub.Args
	bytes  int
}

// loadAll reads the export from its second line to its end.
func (l *loader) loadAll() error {
	var count int64
	for {
		next, err := l.export.readLine()
		if err != nil {
			return err
		}
		if next.Rows != nil {
			return l.finish(*next.Rows, count)
		}
		if err := l.add(next.Table, next.Row); err != nil {
			return err
		}
		count++
	}
}

func (l *loader) finish(declared, loaded int64) error {
	if declared != loaded {
		return l.export.badLine(fmt.Errorf("it counts %d rows, and %d came before it", declared, loaded))
	}
	if err := l.flush(); err != nil {
		return err
	}
	return l.export.expectEnd()
}

func (l *loader) add(tableName string, row map[string]json.RawMessage) error {
	index := slices.IndexFunc(l.tables, func(table hub.Table) bool { return table.Name == tableName })
	if index < 0 {
		return l.export.badLine(fmt.Errorf("there is no table %.40q", tableName))
	}
	table := l.tables[index]
	isFull := len(l.pending.tuples) == maxInsertRows || l.pending.bytes > maxInsertBytes
	if isFull || table.Name != l.pending.table.Name {
		if err := l.flush(); err != nil {
			return err
		}
		l.pending = insert{table: table}
	}
	if err := l.pending.add(row); err != nil {
		return l.export.badLine(err)
	}
	return nil
}

// flush uses Change rather than Exec, so that a refused row is reported here and not by a later statement.
func (l *loader) flush() error {
	if len(l.pending.tuples) == 0 {
		return nil
	}
	_, err := l.tx.Change(l.pending.table.InsertInto()+strings.Join(l.pending.tuples, ", "), l.pending.args...)
	if l.tx.Violated(err) {
		return malformed(fmt.Errorf("a row of %s shortly before line %d: %w", l.pending.table.Name, l.export.number, err))
	}
	return err
}

func (i *insert) add(row map[string]json.RawMessage) error {
	if len(row) != len(i.table.Columns) {
		return fmt.Errorf("a row of %s has %d columns, and this one has %d", i.table.Name, len(i.table.Columns), len(row))
	}
	var placeholders []string
	for _, column := range i.table.Columns {
		value, err := decodeValue(column, row[column.Name])
		if err != nil {
			return fmt.Errorf("%s.%w", i.table.Name, err)
		}
		placeholders = append(placeholders, i.args.Add(value))
		i.bytes += len(row[column.Name])
	}
	i.tuples = append(i.tuples, "("+strings.Join(placeholders, ", ")+")")
	return nil
}

func decodeValue(column hub.Column, raw json.RawMessage) (any, error) {
	isNull := string(raw) == "null"
	if isNull && column.Nullable {
		return nil, nil
	}
	value := newValue(column)
	if err := json.Unmarshal(raw, value); err != nil || isNull {
		return nil, fmt.Errorf("%s is missing, or of the wrong type", column.Name)
	}
	if column.Kind == hub.KindJSON {
		document := **value.(**string)
		if document != "" && !json.Valid([]byte(document)) {
			return nil, fmt.Errorf("%s is not JSON", column.Name)
		}
	}
	return value, nil
}
