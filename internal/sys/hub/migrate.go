package hub

import (
	"context"
	"embed"
	"fmt"
	"sync"
	"time"
)

//go:embed schema
var schemaFiles embed.FS

// embeddedMigrations gives schema/1.sql, schema/2.sql and so on. File N takes a hub from
// format N-1 to format N, and is never edited once it is released.
var embeddedMigrations = sync.OnceValue(func() []string {
	var scripts []string
	for {
		script, err := schemaFiles.ReadFile(fmt.Sprintf("schema/%d.sql", len(scripts)+1))
		if err != nil {
			return scripts
		}
		scripts = append(scripts, string(script))
	}
})

const (
	createFormatTable = `CREATE TABLE IF NOT EXISTS parley (format {int}, indexed {int})`
	formatQuery       = `SELECT coalesce(max(format), 0) FROM parley`
)

// Format is the version of the schema that this binary writes.
func Format() int { return len(embeddedMigrations()) }

// Format is the version of the schema that the transaction sees.
func (tx *Tx) Format() int { return tx.format }

func (h *Hub) currentFormat() int { return len(h.options.migrations) }

// beginInCurrentFormat starts a transaction on a hub of this binary's format, first
// creating or migrating the hub if that is needed and allowed.
func (h *Hub) beginInCurrentFormat(ctx context.Context, m mode) (*Tx, error) {
	for {
		wasCurrent := h.sawCurrentFormat.Load()
		tx, err := h.begin(ctx, m)
		if err != nil {
			return nil, err
		}
		if tx.format == h.currentFormat() {
			h.sawCurrentFormat.Store(true)
			return tx, nil
		}
		tx.session.end()
		if err := h.checkMigratable(tx.format); err != nil {
			return nil, err
		}
		if wasCurrent {
			return nil, replacedError(h.name)
		}
		if err := h.migrate(ctx); err != nil {
			return nil, err
		}
		h.sawCurrentFormat.Store(true)
		h.migrated.Store(tx.format > 0)
	}
}

// Migrated reports whether this process found the hub in an older format, and has seen it migrated.
func (h *Hub) Migrated() bool { return h.migrated.Load() }

// checkMigratable fails unless this process may bring a hub from a format to the current one.
func (h *Hub) checkMigratable(format int) error {
	if format > h.currentFormat() {
		return newerError(h.name, format, h.currentFormat())
	}
	isNew := format == 0
	if !isNew && !h.options.mayMigrate {
		return outdatedError(h.name, format, h.currentFormat())
	}
	return nil
}

// migrate brings the hub to the current format in one transaction, so that a process
// which is killed part of the way leaves the hub as it was.
func (h *Hub) migrate(ctx context.Context) error {
	tx, err := h.begin(ctx, modeMigrate)
	if err != nil {
		return err
	}
	return tx.run(func(tx *Tx) error {
		if err := tx.runScript(createFormatTable); err != nil {
			return err
		}
		if err := tx.Row(formatQuery).Scan(&tx.format); err != nil {
			return err
		}
		if tx.format == h.currentFormat() {
			return nil // Another process migrated the hub while this one waited for the lock.
		}
		if err := h.checkMigratable(tx.format); err != nil {
			return err
		}
		notice := time.AfterFunc(h.options.timeouts.notice, func() { h.options.onWait(waitingForOwnMigration) })
		defer notice.Stop()
		if err := tx.startMigration(); err != nil {
			return err
		}
		return tx.migrateTo(h.currentFormat())
	})
}

// startMigration lifts the transaction's time limits, and those of everyone who waits for it.
func (tx *Tx) startMigration() error {
	if err := tx.ExtendDeadlines(); err != nil {
		return err
	}
	return tx.session.announceMigration()
}

func (tx *Tx) migrateTo(format int) error {
	for _, script := range tx.hub.options.migrations[tx.format:format] {
		if err := tx.runScript(script); err != nil {
			return err
		}
	}
	tx.format = format
	return tx.Exec(`UPDATE parley SET format = $1`, format)
}

func (tx *Tx) runScript(script string) error {
	return tx.Exec(tx.hub.engine.dialect().Replace(script))
}
