package hub

import (
	"context"
	_ "embed"
	"errors"

	"github.com/parley/parley/internal/fault"
)

//go:embed schema/1.sql
var schema1 string

// migrations take a hub from each format to the next; the first makes a new
// hub. A released one is never edited.
var migrations = []string{schema1}

// errNoSchema is an engine's explanation for a database with no tables.
var errNoSchema = errors.New("the database holds no hub")

// Format is the version of the schema that this binary writes.
func Format() int { return len(migrations) }

const formatQuery = `SELECT coalesce(max(format), 0) FROM parley`

// readFormat gives 0 for an empty database. To save round trips it runs outside a
// transaction, and so needs its own limit on the wait for a lock.
func (h *Hub) readFormat(ctx context.Context) (int, error) {
	conn, err := h.db.Conn(ctx)
	if err != nil {
		return 0, h.engine.explain(err)
	}
	defer conn.Close()
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var format int
	err = conn.QueryRowContext(limited, formatQuery).Scan(&format)
	if err == nil {
		return format, nil
	}
	waitedTooLong := limited.Err() != nil && ctx.Err() == nil
	if waitedTooLong {
		return 0, busy(h.name)
	}
	err = h.engine.explain(err)
	if errors.Is(err, errNoSchema) {
		return 0, nil
	}
	return 0, err
}

func (h *Hub) migrate(ctx context.Context) error {
	format, err := h.readFormat(ctx)
	if err != nil {
		return err
	}
	if format < Format() {
		err = h.Write(ctx, func(tx *Tx) error {
			// Another process may have got here first.
			err := tx.Exec(h.engine.dialect().Replace(`CREATE TABLE IF NOT EXISTS parley (format {int}, indexed {int})`))
			if err != nil {
				return err
			}
			if err := tx.Row(formatQuery).Scan(&format); err != nil || format >= Format() {
				return err
			}
			return upgrade(tx, format)
		})
	}
	if err == nil && format > Format() {
		return fault.New(fault.Failed, "the hub at %s is newer than this parley: its format is %d, and this parley knows up to %d", h, format, Format()).
			WithHint("upgrade parley; the hub was not changed")
	}
	return err
}

func upgrade(tx *Tx, from int) error {
	for _, step := range migrations[from:] {
		if err := tx.Exec(tx.engine.dialect().Replace(step)); err != nil {
			return err
		}
	}
	return tx.Exec(`UPDATE parley SET format = $1`, Format())
}
