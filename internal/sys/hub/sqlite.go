package hub

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/parley/parley/internal/fault"
)

// A process that finds the hub unused reads the whole write-ahead log before anything
// else. Small pages keep each write's share of the log small, and a writer empties the
// log once it is longer than maxLogBytes.
const (
	pageSize    = "1024"
	maxLogBytes = 96 << 10
)

// busyTimeout is how many milliseconds SQLite waits for its own locks.
const busyTimeout = "10000"

// sqliteEngine keeps a hub in a directory.
type sqliteEngine struct {
	dir     string
	options options
	db      *sql.DB
	// opened is the database file as it was then. SQLite goes on using one that has been deleted.
	opened os.FileInfo
	pipes  *pipeDir
	// writerTurn lets one goroutine at a time hold or wait for the write lock.
	writerTurn chan struct{}
}

func databasePath(dir string) string { return filepath.Join(dir, "hub.db") }

func (e *sqliteEngine) logPath() string { return databasePath(e.dir) + "-wal" }

func openSQLite(ctx context.Context, dir string, settings options) (engine, error) {
	e := &sqliteEngine{
		dir:        dir,
		options:    settings,
		pipes:      &pipeDir{path: filepath.Join(dir, "waiters"), retry: settings.timeouts.poll, readers: map[string]*topicReader{}},
		writerTurn: newSemaphore(1),
	}
	if err := e.prepare(ctx); err != nil {
		return nil, e.explain(err)
	}
	opened, err := os.Stat(databasePath(dir))
	if err != nil {
		return nil, e.explain(err)
	}
	db, err := connectSQLite(databasePath(dir))
	if err != nil {
		return nil, err
	}
	e.opened = opened
	e.db = db
	return e, nil
}

func (e *sqliteEngine) isReplaced() bool {
	current, err := os.Stat(databasePath(e.dir))
	return errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(current, e.opened)
}

func connectSQLite(path string) (*sql.DB, error) {
	// With mode=rw, a database that has gone missing is not silently created again.
	dsn := url.URL{Scheme: "file", Path: path, RawQuery: "mode=rw&_busy_timeout=" + busyTimeout}
	return sql.Open("sqlite", dsn.String())
}

// prepare creates the database if there has never been one, and looks for the damage
// that SQLite would hide by starting afresh.
func (e *sqliteEngine) prepare(ctx context.Context) error {
	if err := os.MkdirAll(e.dir, 0o700); err != nil {
		return err
	}
	var volume syscall.Statfs_t
	if err := syscall.Statfs(e.dir, &volume); err == nil && isNetworked(&volume) {
		return fault.New(fault.Failed, "the hub at %s is on a network filesystem, where SQLite's locks do not hold", e.dir).
			WithHint("set hub in parley's config to a local directory or a postgres:// URL")
	}
	info, err := os.Stat(databasePath(e.dir))
	if errors.Is(err, fs.ErrNotExist) {
		return e.create(ctx)
	}
	if err != nil {
		return err
	}
	if info.Size() == 0 {
		return e.damagedError(errors.New("hub.db is empty"))
	}
	return nil
}

// create builds the database under another name, so that hub.db is always whole.
func (e *sqliteEngine) create(ctx context.Context) error {
	unlock, err := e.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := os.Stat(databasePath(e.dir)); err == nil {
		return nil // Another process created it while this one waited for the lock.
	}
	if _, err := os.Stat(e.logPath()); err == nil {
		return e.damagedError(errors.New("hub.db is missing, but its log is there"))
	}
	draft := databasePath(e.dir) + ".new"
	if err := os.WriteFile(draft, nil, 0o600); err != nil {
		return err
	}
	db, err := connectSQLite(draft)
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, `PRAGMA page_size = `+pageSize+`; PRAGMA journal_mode = OFF; `+
		sqliteDialect().Replace(createFormatTable)+`; PRAGMA journal_mode = WAL`)
	if err != nil {
		db.Close()
		return err
	}
	if err := db.Close(); err != nil {
		return err
	}
	// SQLite syncs the directory, and with it this rename, when it starts the log.
	return os.Rename(draft, databasePath(e.dir))
}

func (e *sqliteEngine) String() string { return e.dir }

func (e *sqliteEngine) close() error { return e.db.Close() }

func (e *sqliteEngine) subscribe(ctx context.Context, topic string) <-chan struct{} {
	return e.pipes.subscribe(ctx, topic)
}

func (*sqliteEngine) dialect() *strings.Replacer { return sqliteDialect() }

func sqliteDialect() *strings.Replacer {
	return strings.NewReplacer(
		"{id}", "INTEGER PRIMARY KEY",
		"{int}", "INTEGER NOT NULL",
		"{text}", "TEXT NOT NULL",
		"{json}", "JSON TEXT NOT NULL",
		"{keyed}", "WITHOUT ROWID",
		"{search}", "CREATE VIRTUAL TABLE search USING fts5(words, content='', contentless_delete=1, detail=none, tokenize=ascii)",
	)
}

func (*sqliteEngine) hasWords() string { return `search MATCH $1` }
