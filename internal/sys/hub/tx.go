package hub

import (
	"bytes"
	"database/sql"
	"database/sql/driver"
	"errors"
	"slices"
	"strconv"
)

// Tx is one transaction. It lasts only as long as the function that it is given to.
type Tx struct {
	// Now is the hub's clock when the transaction began.
	Now Time

	hub     *Hub
	session session
	format  int
	changed bool
	// failure is the error of the first change that failed. Nothing runs after it.
	failure error
	topics  []string
	// schemas are those that have been described so far, by format.
	schemas map[int]schema
}

// run calls fn, commits if fn succeeded and changed anything, and ends the transaction.
func (tx *Tx) run(fn func(*Tx) error) error {
	defer tx.session.end()
	if err := fn(tx); err != nil {
		return err
	}
	if tx.failure != nil {
		return tx.failure
	}
	if !tx.changed {
		return nil
	}
	return tx.session.commit(append(tx.topics, anyChange))
}

// IsOnServer reports whether the hub is in a database server, which several machines may share.
func (tx *Tx) IsOnServer() bool { return IsURL(tx.hub.location) }

// Concerns says which mailbox a transaction is about. A Wait that names one mailbox is
// woken only by the writes that name the same.
func (tx *Tx) Concerns(mailbox int64) {
	topic := strconv.FormatInt(mailbox, 10)
	if !slices.Contains(tx.topics, topic) {
		tx.topics = append(tx.topics, topic)
	}
}

// Exec runs a statement that changes the hub. On PostgreSQL the statement is sent with
// the next query or with the commit, and its error may come from there. Either way, an
// error fails the whole transaction.
func (tx *Tx) Exec(statement string, args ...any) error {
	if tx.failure != nil {
		return tx.failure
	}
	tx.changed = true
	tx.failure = tx.session.exec(statement, plainValues(args))
	return tx.failure
}

// Change runs a statement at once, and counts the rows that it changed.
func (tx *Tx) Change(statement string, args ...any) (int64, error) {
	if tx.failure != nil {
		return 0, tx.failure
	}
	tx.changed = true
	count, err := tx.session.change(statement, plainValues(args))
	tx.failure = err
	return count, err
}

// Row is one row of a result.
type Row interface{ Scan(dest ...any) error }

// Query is one read of a Batch.
type Query struct {
	SQL  string
	Args []any
	// Each is called for each row as it arrives. It may not use the transaction.
	Each func(Row) error
}

// Batch runs independent queries in order, and stops at the first error. On PostgreSQL
// they share one round trip.
func (tx *Tx) Batch(queries ...Query) error {
	if tx.failure != nil {
		return tx.failure
	}
	if len(queries) == 0 {
		return nil
	}
	plain := slices.Clone(queries)
	for i := range plain {
		plain[i].Args = plainValues(plain[i].Args)
	}
	return tx.session.query(plain)
}

// Each calls fn for each row as it arrives. fn may not use tx.
func (tx *Tx) Each(fn func(Row) error, query string, args ...any) error {
	return tx.Batch(Query{SQL: query, Args: args, Each: fn})
}

// Row gives the first row of a query, which runs when Scan is called. See Found.
func (tx *Tx) Row(query string, args ...any) Row {
	return firstRow{tx: tx, query: query, args: args}
}

type firstRow struct {
	tx    *Tx
	query string
	args  []any
}

// errRowScanned stops a query after its first row.
var errRowScanned = errors.New("the row has been scanned")

func (r firstRow) Scan(dest ...any) error {
	err := r.tx.Each(func(row Row) error {
		if err := row.Scan(dest...); err != nil {
			return err
		}
		return errRowScanned
	}, r.query, r.args...)
	if err == nil {
		return sql.ErrNoRows
	}
	if errors.Is(err, errRowScanned) {
		return nil
	}
	return err
}

// Found takes the error of a Row's Scan, and tells a missing row from a failure.
func Found(err error) (bool, error) {
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	return err == nil, err
}

// All collects a query's rows.
func All[T any](tx *Tx, scan func(Row) (T, error), query string, args ...any) ([]T, error) {
	var all []T
	err := tx.Batch(Collect(&all, scan, query, args...))
	return all, err
}

// Collect is All as part of a batch. It appends the rows to found.
func Collect[T any](found *[]T, scan func(Row) (T, error), query string, args ...any) Query {
	return Query{SQL: query, Args: args, Each: func(row Row) error {
		value, err := scan(row)
		if err != nil {
			return err
		}
		*found = append(*found, value)
		return nil
	}}
}

// Value scans a row of one column.
func Value[T any](row Row) (T, error) {
	var value T
	err := row.Scan(&value)
	return value, err
}

// HasWords is the condition for rows of the search table that hold every one of the
// space-separated words in $1.
func (tx *Tx) HasWords() string { return tx.hub.engine.hasWords() }

// ExtendDeadlines is for a transaction that reads or writes the whole hub. It lifts the
// limits on how long a statement may take and on how long the caller may pause between
// statements. The transaction still ends with its context.
func (tx *Tx) ExtendDeadlines() error { return tx.session.extendDeadlines() }

// Verify lists what is wrong with the hub's storage. It is the first step of a check of
// the whole hub, so it also extends the transaction's deadlines.
func (tx *Tx) Verify() ([]string, error) {
	if err := tx.ExtendDeadlines(); err != nil {
		return nil, err
	}
	return tx.session.verify()
}

// Violated reports whether a statement failed because of its values, such as a duplicate
// key, and not because anything is wrong with the hub.
func (tx *Tx) Violated(err error) bool { return tx.hub.engine.violated(err) }

// plainValues reduces arguments to numbers and strings, because pgx would send an id in
// the form that it prints in. The values are copies, so a queued statement is not
// affected by what the caller does next.
func plainValues(args []any) []any {
	values := make([]any, len(args))
	for i, arg := range args {
		value, err := driver.DefaultParameterConverter.ConvertValue(arg)
		if err != nil {
			value = arg // The driver refuses it with a better message.
		}
		if raw, ok := value.([]byte); ok {
			value = bytes.Clone(raw)
		}
		values[i] = value
	}
	return values
}
