package archive

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/mail"
)

// Import fills an empty hub from an export of this format or an older one. It stores all
// of the export or none of it.
func Import(ctx context.Context, h *hub.Hub, r io.Reader) (Health, error) {
	var health Health
	err := h.Write(ctx, func(tx *hub.Tx) error {
		if err := tx.ExtendDeadlines(); err != nil {
			return err
		}
		empty, err := tx.IsEmpty()
		if err != nil {
			return err
		}
		if !empty {
			return fault.New(fault.Conflict, "the hub at %s is not empty", h).
				WithHint("import into a new hub: give --hub a new directory, or the URL of an empty database")
		}
		if err := restore(tx, newReader(r)); err != nil {
			return err
		}
		health, err = indexAndCheck(tx)
		return err
	})
	return health, err
}

func restore(tx *hub.Tx, export *reader) error {
	format, err := export.readFormat()
	if err != nil {
		return err
	}
	if format > tx.Format() {
		return fault.New(fault.Usage, "the export is newer than this parley: its format is %d, and this parley knows up to %d",
			format, tx.Format()).WithHint("upgrade parley; the hub was not changed")
	}
	return tx.Restore(format, func(tables []hub.Table) error {
		rows := loader{tx: tx, tables: tables, export: export}
		return rows.loadAll()
	})
}

func indexAndCheck(tx *hub.Tx) (Health, error) {
	if err := mail.Index(tx); err != nil {
		return Health{}, err
	}
	health, err := Check(tx)
	if err != nil {
		return Health{}, err
	}
	if len(health.Problems) > 0 {
		return health, malformed(errors.New(strings.Join(health.Problems, "; ")))
	}
	return health, nil
}

// malformed is the error for a fault of the export, as opposed to a failure of the hub.
func malformed(err error) error {
	return fault.New(fault.Usage, "the export cannot be imported, and nothing was changed: %w", err).
		WithHint("make it again with: parley hub export")
}
