// Package archive moves a whole hub out and in as JSON Lines, the same from either
// engine, and prunes what is old.
package archive

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

// tables are all that is exported, each with its key. The search index is made anew.
var tables = [][2]string{
	{"unit", "id"},
	{"session", "harness, id"},
	{"message", "id"},
	{"delivery", "message, unit"},
	{"tally", "unit, thread, sender"},
	{"shown", "viewer, unit"},
	{"ring", "unit, token"},
	{"event", "id"},
	{"progress", "unit"},
	{"decision", "id"},
}

// documents are the columns that hold JSON.
var documents = []string{"unit.worktree", "message.request", "event.data", "decision.hops"}

// line is one line of an export. The first has Format, the last Rows, and each
// between them a Table and a Row.
type line[V any] struct {
	Format int          `json:"parley_format,omitempty"`
	Table  string       `json:"table,omitempty"`
	Row    map[string]V `json:"row,omitempty"`
	Rows   *int64       `json:"rows,omitempty"`
}

// Limits, in bytes but for the last. A body may grow sixfold as JSON.
const maxLine, batchSize, batchRows = 8 << 20, 1 << 20, 20

func mayKeep(c unit.Caller) error {
	if c.IsChild() {
		return fault.New(fault.Refused, "%s is a child, and a child may not move or prune the hub", c.Name())
	}
	return c.Known()
}

func fresh(c hub.Column) any { return reflect.New(reflect.TypeOf(c.Kind)).Interface() }

// Export writes one snapshot of the hub.
func Export(ctx context.Context, h *hub.Hub, c unit.Caller, w io.Writer) error {
	if err := mayKeep(c); err != nil {
		return err
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return h.Read(ctx, func(tx *hub.Tx) error {
		var rows int64
		err := encoder.Encode(line[any]{Format: hub.Format()})
		for _, table := range tables {
			columns, unknown := tx.Columns(table[0])
			if err := cmp.Or(err, unknown); err != nil {
				return err
			}
			l, values := line[any]{Table: table[0], Row: map[string]any{}}, make([]any, len(columns))
			for i, column := range columns {
				values[i] = fresh(column)
				l.Row[column.Name] = values[i]
			}
			err = tx.Each(func(row hub.Row) error {
				rows++
				return cmp.Or(row.Scan(values...), encoder.Encode(l))
			}, `SELECT * FROM `+table[0]+` ORDER BY `+table[1])
		}
		if err != nil {
			return err
		}
		return encoder.Encode(line[any]{Rows: &rows})
	})
}

// Import fills an empty hub from an export: with all of it, or with none.
func Import(ctx context.Context, h *hub.Hub, c unit.Caller, r io.Reader) (health mail.Health, err error) {
	if err := mayKeep(c); err != nil {
		return health, err
	}
	err = h.Write(ctx, func(tx *hub.Tx) error {
		used, err := hub.Value[bool](tx.Row(`SELECT EXISTS (SELECT 1 FROM unit) OR EXISTS (SELECT 1 FROM event)`))
		if used {
			err = fault.New(fault.Conflict, "the hub at %s is not empty", h).WithHint("import into a new one, with --hub")
		}
		if err != nil {
			return err
		}
		if err := (&loader{tx: tx}).load(r); err != nil {
			return err
		}
		for _, table := range tables {
			if err := tx.Analyze(table[0]); err != nil {
				return err
			}
		}
		if err := mail.Index(tx); err != nil {
			return err
		}
		if health, err = mail.Check(tx); err == nil && len(health.Problems) > 0 {
			err = malformed(errors.New(strings.Join(health.Problems, "; ")))
		}
		return err
	})
	return health, err
}

func malformed(err error) error {
	return fault.New(fault.Usage, "the export cannot be imported, and nothing was changed: %w", err).
		WithHint("make it again with: parley hub export")
}

// loader inserts rows, several to a statement.
type loader struct {
	tx      *hub.Tx
	table   string
	columns []hub.Column
	rows    []string
	args    hub.Args
	size    int
	outage  error // a failure of the hub's, and not of the export
}

func (l *loader) load(r io.Reader) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxLine)
	var n, rows int64
	ended := false
	for lines.Scan() {
		source := strings.TrimSpace(strings.TrimPrefix(lines.Text(), "\ufeff"))
		if source == "" {
			continue
		}
		var next line[json.RawMessage]
		err := cmp.Or(text.Valid("it", source), json.Unmarshal([]byte(source), &next))
		switch n++; {
		case err != nil:
		case n == 1 && next.Format != hub.Format():
			err = fmt.Errorf("it does not begin an export of format %d", hub.Format())
		case ended:
			err = errors.New("it comes after the end")
		case next.Rows != nil:
			if ended, err = true, l.flush(); *next.Rows != rows {
				err = fmt.Errorf("it counts %d rows, and %d came before it", *next.Rows, rows)
			}
		case n > 1:
			rows, l.size, err = rows+1, l.size+len(source), l.add(next)
		}
		if l.outage != nil {
			return l.outage
		} else if err != nil {
			return malformed(fmt.Errorf("line %d: %w", n, err))
		}
	}
	if !ended || lines.Err() != nil {
		return malformed(cmp.Or(lines.Err(), errors.New("it is cut short")))
	}
	return nil
}

func (l *loader) add(next line[json.RawMessage]) (err error) {
	if !slices.ContainsFunc(tables, func(t [2]string) bool { return t[0] == next.Table }) {
		return fmt.Errorf("there is no table %.40q", next.Table)
	}
	if next.Table != l.table || len(l.rows) == batchRows || l.size > batchSize {
		err = l.flush()
	}
	if next.Table != l.table && err == nil {
		l.table = next.Table
		l.columns, err = l.tx.Columns(l.table)
	}
	if err == nil && len(next.Row) != len(l.columns) {
		err = fmt.Errorf("a row of %s has %d columns", l.table, len(l.columns))
	}
	marks := make([]string, len(l.columns))
	for i, column := range l.columns {
		value := fresh(column)
		if err == nil && (json.Unmarshal(next.Row[column.Name], value) != nil || string(next.Row[column.Name]) == "null") {
			err = fmt.Errorf("%s.%s is missing, or of the wrong type", l.table, column.Name)
		}
		if s, _ := value.(*string); err == nil && slices.Contains(documents, l.table+"."+column.Name) && *s != "" && !json.Valid([]byte(*s)) {
			err = fmt.Errorf("%s.%s is not JSON", l.table, column.Name)
		}
		marks[i] = l.args.Add(value)
	}
	l.rows = append(l.rows, "("+strings.Join(marks, ", ")+")")
	return err
}

func (l *loader) flush() (err error) {
	if len(l.rows) > 0 {
		err = l.tx.Exec(`INSERT INTO `+l.table+` VALUES `+strings.Join(l.rows, ", "), l.args...)
	}
	if err != nil && !l.tx.Violated(err) {
		l.outage = err
	}
	l.rows, l.args, l.size = nil, nil, 0
	return err
}
