package hub

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"strconv"
	"time"
)

// Tx is one transaction. It lasts only as long as the function given it.
type Tx struct {
	// Now is the hub's clock when the transaction began.
	Now Time

	ctx     context.Context
	conn    *sql.Conn
	engine  engine
	changed bool
	topics  []string
}

// anyChange is the topic of every commit.
const anyChange = "all"

// Concerns says which mailbox a transaction is about. A Wait that says so is woken
// only by the writes that say the same.
func (tx *Tx) Concerns(mailbox int64) { tx.topics = append(tx.topics, strconv.FormatInt(mailbox, 10)) }

// Row is one row of a result.
type Row interface{ Scan(dest ...any) error }

// Exec runs a statement that changes the hub.
func (tx *Tx) Exec(query string, args ...any) error {
	_, err := tx.Change(query, args...)
	return err
}

// Change is Exec that also counts the rows it changed.
func (tx *Tx) Change(query string, args ...any) (int64, error) {
	tx.changed = true
	result, err := tx.conn.ExecContext(tx.ctx, query, plain(args)...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// Row runs a query that gives at most one row. See Found.
func (tx *Tx) Row(query string, args ...any) Row {
	return tx.conn.QueryRowContext(tx.ctx, query, plain(args)...)
}

// Found takes the error of a Row's Scan, and tells no row from a failure.
func Found(err error) (bool, error) {
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	return err == nil, err
}

// Each calls fn for each row as it arrives. fn may not use tx.
func (tx *Tx) Each(fn func(Row) error, query string, args ...any) error {
	rows, err := tx.conn.QueryContext(tx.ctx, query, plain(args)...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := fn(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// All collects a query's rows.
func All[T any](tx *Tx, scan func(Row) (T, error), query string, args ...any) ([]T, error) {
	var all []T
	err := tx.Each(func(row Row) error {
		v, err := scan(row)
		all = append(all, v)
		return err
	}, query, args...)
	return all, err
}

// Value scans a row of one column.
func Value[T any](row Row) (v T, err error) {
	err = row.Scan(&v)
	return v, err
}

// NextID is the id for a table's next row. Whatever deletes from such a table
// keeps its last row, so that no id is given twice.
func (tx *Tx) NextID(table string) (int64, error) {
	return Value[int64](tx.Row(`SELECT coalesce(max(id), 0) + 1 FROM ` + table))
}

// HasWords is the condition for rows of the search table that hold every one of
// the space-separated words in $1.
func (tx *Tx) HasWords() string { return tx.engine.hasWords() }

// plain reduces arguments to numbers and strings. Left alone, pgx would send
// an id in the form that it prints in.
func plain(args []any) []any {
	values := make([]any, len(args))
	for i, arg := range args {
		var err error
		if values[i], err = driver.DefaultParameterConverter.ConvertValue(arg); err != nil {
			values[i] = arg // for the driver to refuse
		}
	}
	return values
}

// control runs a statement that steers the transaction.
func (tx *Tx) control(statement string) error {
	_, err := tx.conn.ExecContext(tx.ctx, statement)
	return err
}

func (tx *Tx) rollback() {
	if tx.control(`ROLLBACK`) != nil {
		// Its state is unknown, so the pool must not hand it out again.
		_ = tx.conn.Raw(func(any) error { return driver.ErrBadConn })
	}
}

// Args collects the arguments of a query that is put together from parts.
type Args []any

// Add appends v and returns its placeholder.
func (a *Args) Add(v any) string {
	*a = append(*a, v)
	return fmt.Sprintf("$%d", len(*a))
}

// Span is the ids from Start up to, and not including, End.
type Span struct{ Start, End int64 }

// Holds is the condition that a column's value is in the span.
func (s Span) Holds(column string) string {
	return fmt.Sprintf("%[1]s >= %[2]d AND %[1]s < %[3]d", column, s.Start, s.End)
}

// In is the condition that a column's value is one of the ids.
func In[ID ~int64](column string, ids []ID) string {
	list := []byte(`NULL`) // so that it is never empty
	for _, id := range ids {
		list = strconv.AppendInt(append(list, ','), int64(id), 10)
	}
	return column + ` IN (` + string(list) + `)`
}

// Limit is the clause that ends a query after n rows. Given a placeholder there,
// SQLite would compile the query a second time.
func Limit(n int) string { return ` LIMIT ` + strconv.Itoa(n) }

// Time is an instant as the hub stores it, in Unix milliseconds. Zero is never.
type Time int64

// Add is the time d after t.
func (t Time) Add(d time.Duration) Time { return t + Time(d.Milliseconds()) }

// Sub is how long after u t is.
func (t Time) Sub(u Time) time.Duration { return time.Duration(t-u) * time.Millisecond }

// UTC converts t.
func (t Time) UTC() time.Time { return time.UnixMilli(int64(t)).UTC() }

func (t Time) String() string { return t.UTC().Format(time.RFC3339) }

// MarshalText writes t in RFC 3339 form, with milliseconds.
func (t Time) MarshalText() ([]byte, error) {
	return t.UTC().AppendFormat(nil, "2006-01-02T15:04:05.000Z"), nil
}

// Column is one column of a table.
type Column struct {
	Name string
	Kind any // the zero value of its type: int64, string or bool
}

// Columns describes a table.
func (tx *Tx) Columns(table string) (columns []Column, err error) {
	rows, err := tx.conn.QueryContext(tx.ctx, `SELECT * FROM `+table+` LIMIT 0`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	for _, t := range types {
		kind, ok := map[string]any{"TEXT": "", "BOOL": false, "BOOLEAN": false}[t.DatabaseTypeName()]
		if !ok {
			kind = int64(0)
		}
		columns = append(columns, Column{t.Name(), kind})
	}
	return columns, errors.Join(err, rows.Err())
}
