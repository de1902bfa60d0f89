package hub

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"
)

// Table describes a table that holds data, as opposed to the format or the search index.
type Table struct {
	Name    string
	Columns []Column
	// Key lists the columns of the primary key, or every column if there is none.
	Key []string
	// initialRows is how many rows the migrations put in a new hub's table.
	initialRows int64
}

// Column is one column of a table.
type Column struct {
	Name     string
	Kind     Kind
	Nullable bool
}

// Kind is the type of a column's values.
type Kind int

// The kinds of column.
const (
	KindInt Kind = iota
	KindFloat
	KindBool
	KindText
	// KindJSON is text that is either empty or a JSON document. A migration declares it as {json}.
	KindJSON
)

// format1JSONColumns hold JSON, though schema/1.sql declares them as {text}.
var format1JSONColumns = []string{"unit.worktree", "message.request", "event.data", "decision.hops"}

// SelectAll is the query for all of the table's rows, in the order of its key.
func (t Table) SelectAll() string {
	return `SELECT ` + t.columnList() + ` FROM ` + t.Name + ` ORDER BY ` + strings.Join(t.Key, ", ")
}

// InsertInto is the start of a statement that inserts whole rows, up to and including VALUES.
func (t Table) InsertInto() string {
	return `INSERT INTO ` + t.Name + ` (` + t.columnList() + `) VALUES `
}

func (t Table) columnList() string {
	names := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		names[i] = `"` + column.Name + `"`
	}
	return strings.Join(names, ", ")
}

// Tables lists the tables that hold the hub's data, in the order of their creation.
func (tx *Tx) Tables() ([]Table, error) {
	described, err := tx.schema()
	return described.tables, err
}

// schema describes the format that the transaction sees. That takes several milliseconds, so
// the answer is kept.
func (tx *Tx) schema() (schema, error) {
	if described, isKnown := tx.schemas[tx.format]; isKnown {
		return described, nil
	}
	described, err := describeSchema(tx.hub.options.migrations[:tx.format])
	if err != nil {
		return schema{}, err
	}
	if tx.schemas == nil {
		tx.schemas = map[int]schema{}
	}
	tx.schemas[tx.format] = described
	return described, nil
}

// schema is what a list of migrations creates.
type schema struct {
	tables []Table
	// drops are the statements that remove all of it, newest object first.
	drops []string
}

// describeSchema runs migrations on a SQLite database in memory, and reads the result.
// Both engines therefore get the same answer, and a table that something else keeps in
// the same PostgreSQL database is never exported or dropped.
func describeSchema(migrations []string) (schema, error) {
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		return schema{}, err
	}
	defer db.Close()
	db.SetMaxOpenConns(1) // Each connection would have a database of its own.
	for _, script := range slices.Concat([]string{createFormatTable}, migrations) {
		if _, err := db.Exec(sqliteDialect().Replace(script)); err != nil {
			return schema{}, err
		}
	}
	objects, err := listObjects(db)
	if err != nil {
		return schema{}, err
	}
	var described schema
	for _, object := range objects {
		described.drops = slices.Insert(described.drops, 0, object.drop())
		if object.kind != "table" || object.name == "parley" {
			continue
		}
		table, err := describeTable(db, object.name)
		if err != nil {
			return schema{}, err
		}
		described.tables = append(described.tables, table)
	}
	return described, nil
}

// schemaObject is a table, a virtual table or a view.
type schemaObject struct {
	name string
	kind string
}

func (o schemaObject) drop() string {
	if o.kind == "view" {
		return `DROP VIEW ` + o.name
	}
	return `DROP TABLE ` + o.name
}

func listObjects(db *sql.DB) ([]schemaObject, error) {
	rows, err := db.Query(`SELECT list.name, list.type FROM pragma_table_list list JOIN sqlite_schema created USING (name)
		WHERE list.type <> 'shadow' AND list.name NOT GLOB 'sqlite_*' ORDER BY created.rowid`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var objects []schemaObject
	for rows.Next() {
		var object schemaObject
		if err := rows.Scan(&object.name, &object.kind); err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
	return objects, rows.Err()
}

func describeTable(db *sql.DB, name string) (Table, error) {
	table := Table{Name: name}
	if err := db.QueryRow(`SELECT count(*) FROM ` + name).Scan(&table.initialRows); err != nil {
		return Table{}, err
	}
	var key string
	err := db.QueryRow(`SELECT coalesce(group_concat(name, ',' ORDER BY pk) FILTER (WHERE pk > 0), group_concat(name, ',' ORDER BY cid))
		FROM pragma_table_info($1)`, name).Scan(&key)
	if err != nil {
		return Table{}, err
	}
	table.Key = strings.Split(key, ",")
	table.Columns, err = describeColumns(db, name)
	return table, err
}

func describeColumns(db *sql.DB, table string) ([]Column, error) {
	rows, err := db.Query(`SELECT name, type, NOT "notnull" AND pk = 0 FROM pragma_table_info($1) ORDER BY cid`, table)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var columns []Column
	for rows.Next() {
		var column Column
		var declared string
		if err := rows.Scan(&column.Name, &declared, &column.Nullable); err != nil {
			return nil, err
		}
		column.Kind, err = kindOf(table+"."+column.Name, declared)
		if err != nil {
			return nil, err
		}
		columns = append(columns, column)
	}
	return columns, rows.Err()
}

func kindOf(column, declaredType string) (Kind, error) {
	switch strings.ToUpper(declaredType) {
	case "INTEGER", "BIGINT":
		return KindInt, nil
	case "DOUBLE PRECISION":
		return KindFloat, nil
	case "BOOLEAN":
		return KindBool, nil
	case "JSON TEXT":
		return KindJSON, nil
	case "TEXT":
		if slices.Contains(format1JSONColumns, column) {
			return KindJSON, nil
		}
		return KindText, nil
	}
	return 0, fmt.Errorf("%s has the type %q, which an export cannot hold", column, declaredType)
}
