package harness

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	_ "modernc.org/sqlite" // the driver

	"github.com/parley/parley/internal/sys/config"
)

// openCodeLoginTables hold the console's login, and the record of migrations without
// which OpenCode would make the tables again. The same database has the sessions.
var openCodeLoginTables = []string{"account", "account_state", "migration", "data_migration", "__drizzle_migrations"}

// openCodeDatabase returns the path of the user's own OpenCode database.
func openCodeDatabase() string {
	dataHome := cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(config.Home(), ".local", "share"))
	dir := filepath.Join(dataHome, "opencode")
	named := os.Getenv("OPENCODE_DB")
	if filepath.IsAbs(named) {
		return named
	}
	if named != "" {
		return filepath.Join(dir, named)
	}
	usual := filepath.Join(dir, "opencode.db")
	if _, err := os.Stat(usual); err == nil {
		return usual
	}
	// A distribution's build puts the name of its release channel in the file's name.
	others, _ := filepath.Glob(filepath.Join(dir, "opencode-*.db"))
	if len(others) == 1 {
		return others[0]
	}
	return usual
}

func sqliteURL(path, mode string) string {
	location := url.URL{Scheme: "file", Path: path, RawQuery: "mode=" + mode + "&_pragma=busy_timeout(5000)"}
	return location.String()
}

// hasOpenCodeLogin reports whether a database holds a login to OpenCode's console.
func hasOpenCodeLogin(database string) (bool, error) {
	if _, err := os.Stat(database); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	db, err := sql.Open("sqlite", sqliteURL(database, "ro"))
	if err != nil {
		return false, err
	}
	defer db.Close()
	found, err := hasOpenCodeAccount(db)
	if err != nil {
		return false, fmt.Errorf("looking for OpenCode's login in %s: %w", database, err)
	}
	return found, nil
}

func hasOpenCodeAccount(db *sql.DB) (bool, error) {
	var hasTable bool
	if err := db.QueryRow(`SELECT count(*) > 0 FROM sqlite_master WHERE name = 'account'`).Scan(&hasTable); err != nil {
		return false, err
	}
	if !hasTable {
		return false, nil
	}
	var hasRow bool
	err := db.QueryRow(`SELECT count(*) > 0 FROM account`).Scan(&hasRow)
	return hasRow, err
}

// lockOpenCodeLogin makes calls renew the login in turn, as its refresh token may be good
// for one use. The lock is on the database's directory, which leaves no file behind and
// does not disturb SQLite's own locks.
func lockOpenCodeLogin(ctx context.Context, database string) (unlock func(), err error) {
	dir, err := os.Open(filepath.Dir(database))
	if err != nil {
		return nil, err
	}
	unlock = func() { dir.Close() }
	for {
		err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return unlock, nil
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			unlock()
			return nil, err
		}
		select {
		case <-ctx.Done():
			unlock()
			return nil, context.Cause(ctx)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// copyOpenCodeLogin makes a database like the user's own, with their login and none of
// their sessions.
func copyOpenCodeLogin(from, to string) error {
	db, err := sql.Open("sqlite", sqliteURL(to, "rwc")+"&_pragma=synchronous(off)")
	if err != nil {
		return err
	}
	defer db.Close()
	db.SetMaxOpenConns(1) // ATTACH holds for one connection.
	if _, err := db.Exec(`ATTACH ? AS original`, sqliteURL(from, "ro")); err != nil {
		return err
	}
	schema, err := attachedSchema(db)
	if err != nil {
		return err
	}
	for _, entry := range schema {
		if _, err := db.Exec(entry.definition); err != nil {
			return err
		}
		if !slices.Contains(openCodeLoginTables, entry.name) {
			continue
		}
		if _, err := db.Exec(fmt.Sprintf(`INSERT INTO main.%[1]s SELECT * FROM original.%[1]s`, entry.name)); err != nil {
			return err
		}
	}
	// A refresh token may be good for one use. Spent in the copy, it would log the user
	// out, so the copy gets no refresh token, and a later expiry that keeps OpenCode from renewing.
	const extension = 24 * time.Hour
	_, err = db.Exec(`UPDATE main.account SET refresh_token = '', token_expiry = token_expiry + ?`, extension.Milliseconds())
	return err
}

// schemaEntry is a table, an index or the like, with the statement that makes it.
type schemaEntry struct{ name, definition string }

func attachedSchema(db *sql.DB) ([]schemaEntry, error) {
	rows, err := db.Query(`SELECT name, sql FROM original.sqlite_master WHERE name NOT GLOB 'sqlite_*' ORDER BY type <> 'table', rowid`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var schema []schemaEntry
	for rows.Next() {
		var entry schemaEntry
		if err := rows.Scan(&entry.name, &entry.definition); err != nil {
			return nil, err
		}
		schema = append(schema, entry)
	}
	return schema, rows.Err()
}
