// Package hub is the database that holds everything, on SQLite or PostgreSQL.
//
// It offers transactions and knows no rules. Each capability writes its queries
// once, in the SQL that both engines share, with $1-style placeholders and
// times in milliseconds. There is one writer at a time, so a rule checked inside
// Write still holds at its commit, and ids are given out in commit order.
package hub

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/parley/parley/internal/fault"
)

const (
	// patience is how long a writer waits for its turn.
	patience = 30 * time.Second
	// slowPoll is what a lost change signal costs a waiter.
	slowPoll = 3 * time.Second
)

// mode is what a transaction may do.
type mode int

const (
	reading mode = iota
	noting       // writes, and does not wait for the disk
	writing
)

// engine is all that differs between SQLite and PostgreSQL.
type engine interface {
	// begin starts tx, holding the write lock unless it only reads, and sets
	// its clock. The caller calls release when tx has ended.
	begin(ctx context.Context, tx *Tx, m mode) (release func(), err error)
	// commit ends a writing transaction and signals the waiters.
	commit(tx *Tx) error
	// watch signals after each commit on a topic, until ctx ends.
	watch(ctx context.Context, topic string, signal func()) error
	// explain gives the engine's errors a cause and a hint.
	explain(err error) error
	// violated reports whether the values of a statement were refused.
	violated(err error) bool
	// verify lists what is wrong with the storage itself.
	verify(tx *Tx) ([]string, error)
	// survey brings the planner's idea of a table's size up to date.
	survey(tx *Tx, table string) error
	// dialect expands the {words} of a migration.
	dialect() *strings.Replacer
	// hasWords is the condition for rows of the search table that hold every
	// word of $1.
	hasWords() string
}

// Hub is an open hub. It is safe for concurrent use.
type Hub struct {
	db     *sql.DB
	engine engine
	name   string
	// location may hold a password.
	location string
}

// IsURL reports whether location names a server rather than a directory.
func IsURL(location string) bool { return strings.Contains(location, "://") }

// Exists reports whether Open would find a hub there. A server is taken to have one.
func Exists(location string) bool {
	_, err := os.Stat(sqliteEngine{location}.database())
	return err == nil || IsURL(location)
}

// Open opens the hub in a directory or at a postgres:// URL, creating or
// migrating it if need be.
func Open(ctx context.Context, location string) (*Hub, error) {
	open := openSQLite
	if IsURL(location) {
		open = openPostgres
	}
	h, err := open(ctx, location)
	if err != nil {
		return nil, err
	}
	h.location = location
	if err := h.migrate(ctx); err != nil {
		h.Close()
		return nil, err
	}
	return h, nil
}

// Close releases the hub. A process that is about to exit does better not to:
// nothing is lost, and closing SQLite rewrites and syncs its files.
func (h *Hub) Close() error { return h.db.Close() }

// String names the hub, without its password.
func (h *Hub) String() string { return h.name }

// Key names the hub in characters that suit a file name.
func (h *Hub) Key() string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(h.name))) }

// Variable leads another process to this hub. It belongs in an environment, and
// never in output or on a command line.
func (h *Hub) Variable() string { return "PARLEY_HUB=" + h.location }

// Read runs fn on one snapshot of the hub.
func (h *Hub) Read(ctx context.Context, fn func(*Tx) error) error { return h.run(ctx, reading, fn) }

// Write runs fn as the only writer. If it returns nil, all of fn's changes are
// on disk; if fn fails, none is made.
func (h *Hub) Write(ctx context.Context, fn func(*Tx) error) error { return h.run(ctx, writing, fn) }

// WriteNoSync is Write without the wait for the disk. It is for what a power cut makes
// untrue anyway, such as that a session is busy, or what can be worked out again.
func (h *Hub) WriteNoSync(ctx context.Context, fn func(*Tx) error) error {
	return h.run(ctx, noting, fn)
}

func (h *Hub) run(ctx context.Context, m mode, fn func(*Tx) error) error {
	if err := h.transact(ctx, m, fn); err != nil {
		return h.engine.explain(err)
	}
	return nil
}

func (h *Hub) transact(ctx context.Context, m mode, fn func(*Tx) error) error {
	conn, err := h.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	tx := &Tx{ctx: ctx, conn: conn, engine: h.engine}
	release, err := h.engine.begin(ctx, tx, m)
	if release != nil {
		defer release()
	}
	committed := false
	defer func() {
		if !committed {
			tx.rollback()
		}
	}()
	if err != nil {
		return err
	}
	if err := fn(tx); err != nil || !tx.changed {
		return err
	}
	err = h.engine.commit(tx)
	committed = err == nil
	return err
}

// Wait reads the hub now and after each change until ready says so. When ctx
// ends first, it returns ctx's cause.
func (h *Hub) Wait(ctx context.Context, ready func(*Tx) (bool, error)) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var changed chan struct{}
	for {
		var done bool
		topic := anyChange
		// Even a deadline that has passed allows one look.
		err := h.Read(context.WithoutCancel(ctx), func(tx *Tx) (err error) {
			if done, err = ready(tx); len(tx.topics) == 1 {
				topic = tx.topics[0]
			}
			return err
		})
		switch {
		case changed != nil && fault.Is(err, fault.Unconfirmed):
			// The server was there and may come back.
		case err != nil || done:
			return err
		case changed == nil:
			changed = make(chan struct{}, 1)
			// Without a signal the poll still finds the change.
			_ = h.engine.watch(ctx, topic, func() {
				select {
				case changed <- struct{}{}:
				default:
				}
			})
			continue // A change may have come before the watch.
		}
		select {
		case <-changed:
		case <-time.After(slowPoll):
		case <-ctx.Done():
			if err != nil {
				return err
			}
			return context.Cause(ctx)
		}
	}
}

// Verify lists what is wrong with the hub's storage.
func (tx *Tx) Verify() ([]string, error) { return tx.engine.verify(tx) }

// Violated reports whether a statement failed for its values, such as a key that was
// given twice, and not for anything that is wrong with the hub.
func (tx *Tx) Violated(err error) bool { return tx.engine.violated(err) }

// Analyze is for a table that has just been filled. Without it, a query that should
// touch a few rows may be planned to read them all.
func (tx *Tx) Analyze(table string) error { return tx.engine.survey(tx, table) }

func busy(name string) error {
	return fault.New(fault.Unconfirmed, "another process holds the write lock of the hub at %s", name).
		WithHint("try again; if it lasts, look for a parley process that is stopped or hung")
}
