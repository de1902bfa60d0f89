// Package hub is the database that holds everything, on SQLite or PostgreSQL.
//
// It offers transactions and knows no rules. Each package writes its queries once, in
// the SQL that both engines share, with $1-style placeholders and times in milliseconds.
// There is one writer at a time, so a rule checked inside Write still holds at its
// commit, and ids are given out in commit order.
//
// Never start a transaction inside another: a process has few connections, and a nested
// Write would wait for its own lock.
package hub

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"
)

// Hub is an open hub. It is safe for concurrent use.
type Hub struct {
	engine  engine
	options options
	// name is the location without its password.
	name     string
	location string
	// sawCurrentFormat is set once a transaction has found the hub in this binary's format.
	sawCurrentFormat atomic.Bool
	// migrated is set once this process has brought the hub from an older format.
	migrated atomic.Bool
	// afterChange is what AfterChange was last given.
	afterChange atomic.Pointer[func()]
}

// IsURL reports whether location names a server rather than a directory.
func IsURL(location string) bool { return strings.Contains(location, "://") }

// Exists reports whether Open would find a hub at location. A server is assumed to have one.
func Exists(location string) bool {
	if IsURL(location) {
		return true
	}
	_, err := os.Stat(databasePath(location))
	return err == nil
}

// Open opens the hub in a directory or at a postgres:// URL, creating or migrating it if
// need be. On PostgreSQL, Open only connects: the first transaction checks the format as
// it begins, and so is the one that migrates or fails with ErrNewer.
func Open(ctx context.Context, location string, opts ...Option) (*Hub, error) {
	settings := newOptions(opts)
	settings.mayMigrate = true
	if IsURL(location) {
		settings.deferFormatCheck = true
	}
	return open(ctx, location, settings)
}

// OpenCurrent is Open for a caller, such as a hook, that has no time for a migration.
// It creates a new hub, but for one of an older format it fails with ErrOutdated.
func OpenCurrent(ctx context.Context, location string, opts ...Option) (*Hub, error) {
	return open(ctx, location, newOptions(opts))
}

func open(ctx context.Context, location string, settings options) (*Hub, error) {
	openEngine := openSQLite
	if IsURL(location) {
		openEngine = openPostgres
	}
	opened, err := openEngine(ctx, location, settings)
	if err != nil {
		return nil, err
	}
	h := &Hub{engine: opened, options: settings, name: opened.String(), location: location}
	if settings.deferFormatCheck {
		return h, nil
	}
	// Every transaction checks the format, so an empty one is enough.
	if err := h.Read(ctx, func(*Tx) error { return nil }); err != nil {
		h.Close()
		return nil, err
	}
	return h, nil
}

// Close releases the hub. A process that is about to exit can skip it: nothing is lost,
// and closing SQLite rewrites and syncs its files.
func (h *Hub) Close() error { return h.engine.close() }

// String names the hub, without its password.
func (h *Hub) String() string { return h.name }

// Key names the hub in characters that suit a file name.
func (h *Hub) Key() string { return keyOf(h.name) }

// KeyFor is Hub.Key for a hub that is not open, or cannot be.
func KeyFor(location string) (string, error) {
	if !IsURL(location) {
		return keyOf(location), nil
	}
	config, err := parsePostgresURL(location)
	if err != nil {
		return "", err
	}
	return keyOf(postgresName(config)), nil
}

func keyOf(name string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(name))) }

// Variable is the environment entry that leads another process to this hub. It may hold
// a password, so it never belongs in output or on a command line.
func (h *Hub) Variable() string { return Variable(h.location) }

// Variable is Hub.Variable for a hub that is not open.
func Variable(location string) string { return "PARLEY_HUB=" + location }

// Read runs fn on one snapshot of the hub.
func (h *Hub) Read(ctx context.Context, fn func(*Tx) error) error {
	return h.transact(ctx, modeRead, fn)
}

// ReadValue is Read for a query that gives one value.
func ReadValue[T any](ctx context.Context, h *Hub, query func(*Tx) (T, error)) (T, error) {
	var value T
	err := h.Read(ctx, func(tx *Tx) (err error) {
		value, err = query(tx)
		return err
	})
	return value, err
}

// Write runs fn as the only writer. If Write returns nil, all of fn's changes are on
// disk. If fn fails, none is made.
func (h *Hub) Write(ctx context.Context, fn func(*Tx) error) error {
	return h.transact(ctx, modeWrite, fn)
}

// LetOthersWrite comes between the writes of a long job. It leaves the write lock free for long
// enough that a waiting sender or hook gets it.
func LetOthersWrite() { time.Sleep(2 * time.Millisecond) }

// WriteNoSync is Write without the fsync. Use it for state that a reboot invalidates,
// such as that a session is busy, or for state that can be computed again.
func (h *Hub) WriteNoSync(ctx context.Context, fn func(*Tx) error) error {
	return h.transact(ctx, modeWriteNoSync, fn)
}

func (h *Hub) transact(ctx context.Context, m mode, fn func(*Tx) error) error {
	tx, err := h.beginInCurrentFormat(ctx, m)
	if err != nil {
		return err
	}
	if err := tx.run(fn); err != nil {
		return err
	}
	if after := h.afterChange.Load(); after != nil && tx.changed {
		(*after)()
	}
	return nil
}

// AfterChange has fn called each time that this process has committed a change, once the
// transaction has ended. fn may read the hub.
func (h *Hub) AfterChange(fn func()) { h.afterChange.Store(&fn) }

// begin starts a transaction, whatever the hub's format. The caller must end its session.
func (h *Hub) begin(ctx context.Context, m mode) (*Tx, error) {
	started, state, err := h.engine.begin(ctx, m)
	if err != nil {
		return nil, err
	}
	return &Tx{Now: state.now, format: state.format, hub: h, session: started}, nil
}
