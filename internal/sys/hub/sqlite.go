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
	"time"

	"github.com/gofrs/flock"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/parley/parley/internal/fault"
)

// A process that finds the hub unused reads the whole write-ahead log before
// anything else. Small pages keep each write's share of the log small, and a
// writer empties it once it is longer than maxLog.
const (
	pageSize = "1024"
	maxLog   = 96 << 10
)

// sqliteEngine keeps a hub in a directory.
type sqliteEngine struct{ dir string }

func (e sqliteEngine) database() string { return filepath.Join(e.dir, "hub.db") }
func (e sqliteEngine) log() string      { return e.database() + "-wal" }
func (e sqliteEngine) lockFile() string { return filepath.Join(e.dir, "hub.lock") }
func (e sqliteEngine) waiters() pipes   { return pipes(filepath.Join(e.dir, "waiters")) }

func openSQLite(ctx context.Context, dir string) (*Hub, error) {
	e := sqliteEngine{dir}
	if err := e.prepare(ctx); err != nil {
		return nil, e.explain(err)
	}
	db, err := connectSQLite(e.database())
	return &Hub{db: db, engine: e, name: dir}, err
}

func connectSQLite(path string) (*sql.DB, error) {
	// mode=rw: a database that has gone missing is not silently made anew.
	dsn := url.URL{Scheme: "file", Path: path, RawQuery: "mode=rw&_busy_timeout=10000"}
	return sql.Open("sqlite", dsn.String())
}

// prepare creates the hub if there has never been one, and looks for the damage
// that SQLite would mend by starting afresh.
func (e sqliteEngine) prepare(ctx context.Context) error {
	if err := os.MkdirAll(e.dir, 0o700); err != nil {
		return err
	}
	var volume syscall.Statfs_t
	if syscall.Statfs(e.dir, &volume) == nil && isNetworked(&volume) {
		return fault.New(fault.Failed, "the hub at %s is on a network filesystem, where SQLite's locks do not hold", e.dir).
			WithHint("set hub in parley's config to a local directory or a postgres:// URL")
	}
	info, err := os.Stat(e.database())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return e.create(ctx)
	case err == nil && info.Size() == 0:
		return e.damaged(errors.New("hub.db is empty"))
	}
	return err
}

// create builds the hub under another name, so that hub.db is always whole.
func (e sqliteEngine) create(ctx context.Context) error {
	unlock, err := e.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := os.Stat(e.database()); err == nil {
		return nil
	}
	if _, err := os.Stat(e.log()); err == nil {
		return e.damaged(errors.New("hub.db is missing, but its log is there"))
	}
	draft := e.database() + ".new"
	if err := os.WriteFile(draft, nil, 0o600); err != nil {
		return err
	}
	db, err := connectSQLite(draft)
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, `PRAGMA page_size = `+pageSize+`; PRAGMA journal_mode = OFF;
		CREATE TABLE parley (format INTEGER NOT NULL, indexed INTEGER NOT NULL); PRAGMA journal_mode = WAL`)
	if err := errors.Join(err, db.Close()); err != nil {
		return err
	}
	// SQLite syncs the directory, and so this rename, when it starts the log.
	return os.Rename(draft, e.database())
}

// lock queues in the kernel. SQLite's own lock is won by polling, which lets a
// writer lose again and again.
func (e sqliteEngine) lock(ctx context.Context) (unlock func(), err error) {
	lock := flock.New(e.lockFile())
	unlock = func() { _ = lock.Unlock() }
	if ok, err := lock.TryLock(); ok || err != nil {
		return unlock, err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	locked := make(chan error)
	go func() {
		select {
		case locked <- lock.Lock():
		case <-ctx.Done():
			unlock()
		}
	}()
	select {
	case err := <-locked:
		return unlock, err
	case <-ctx.Done():
		return nil, busy(e.dir)
	}
}

func (e sqliteEngine) begin(ctx context.Context, tx *Tx, m mode) (release func(), err error) {
	// The driver starts a goroutine for each statement that can be cancelled,
	// and only the wait for the lock is long.
	tx.ctx = context.WithoutCancel(ctx)
	statement := `BEGIN`
	if m != reading {
		// fullfsync: on macOS a plain fsync stops at the drive's cache.
		statement = `PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; BEGIN IMMEDIATE`
		if m == noting {
			statement = `PRAGMA synchronous = NORMAL; PRAGMA fullfsync = ON; BEGIN IMMEDIATE`
		}
		if release, err = e.lock(ctx); err != nil {
			return nil, err
		}
	}
	tx.Now = Time(time.Now().UnixMilli())
	return release, tx.control(statement)
}

func (e sqliteEngine) commit(tx *Tx) error {
	if err := tx.control(`COMMIT`); err != nil {
		return err
	}
	// The write stands whatever happens from here: a waiter polls too, and the
	// next writer tries the checkpoint again.
	e.waiters().signal(append(tx.topics, anyChange))
	if log, err := os.Stat(e.log()); err == nil && log.Size() > maxLog {
		_ = tx.control(`PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE)`)
		_ = tx.control(`PRAGMA busy_timeout = 10000`)
	}
	return nil
}

func (e sqliteEngine) watch(ctx context.Context, topic string, signal func()) error {
	return e.waiters().listen(ctx, topic, signal)
}

func (e sqliteEngine) explain(err error) error {
	if _, explained := errors.AsType[*fault.Error](err); explained {
		return err
	}
	code := 0
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		code = failure.Code() & 0xff // without its extension
	} else if path, ok := errors.AsType[*fs.PathError](err); !ok || !strings.HasPrefix(e.dir, path.Path) && filepath.Dir(path.Path) != e.dir {
		return err // not about the hub
	}
	switch {
	case code == sqlite3.SQLITE_CORRUPT, code == sqlite3.SQLITE_NOTADB, strings.Contains(err.Error(), "no such table"):
		return e.damaged(err)
	case code == sqlite3.SQLITE_BUSY:
		return busy(e.dir)
	case code == sqlite3.SQLITE_FULL, errors.Is(err, syscall.ENOSPC):
		return fault.New(fault.Failed, "the disk that holds the hub at %s is full; nothing was stored", e.dir).
			WithHint("free some space, then run the command again")
	case code == sqlite3.SQLITE_IOERR:
		return fault.New(fault.Failed, "cannot read or write the hub at %s: %w", e.dir, err).
			WithHint("see whether its disk is full or failing, then run: parley hub check")
	case code == sqlite3.SQLITE_READONLY, code == sqlite3.SQLITE_CANTOPEN, code == 0:
		return fault.New(fault.Failed, "cannot write the hub at %s: %w", e.dir, err).
			WithHint("the hub is a directory that its user can write; for a sandboxed agent, a person runs: parley init")
	}
	return err
}

func (sqliteEngine) violated(err error) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && failure.Code()&0xff == sqlite3.SQLITE_CONSTRAINT
}

func (e sqliteEngine) damaged(cause error) error {
	return fault.New(fault.Failed, "the hub at %s is damaged: %w", e.dir, cause).
		WithHint("a person should restore that directory from a backup, or move it aside to start an empty hub")
}

func (sqliteEngine) verify(tx *Tx) ([]string, error) {
	return All(tx, Value[string], `SELECT * FROM pragma_integrity_check WHERE integrity_check <> 'ok'`)
}

// survey has nothing to do: with no statistics, SQLite follows the indexes.
func (sqliteEngine) survey(*Tx, string) error { return nil }

func (sqliteEngine) dialect() *strings.Replacer {
	return strings.NewReplacer(
		"{id}", "INTEGER PRIMARY KEY", "{int}", "INTEGER NOT NULL", "{text}", "TEXT NOT NULL", "{keyed}", "WITHOUT ROWID",
		"{search}", "CREATE VIRTUAL TABLE search USING fts5(words, content='', contentless_delete=1, detail=none, tokenize=ascii)")
}

func (sqliteEngine) hasWords() string { return `search MATCH $1` }
