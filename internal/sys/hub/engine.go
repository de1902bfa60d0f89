package hub

import (
	"context"
	"strings"
)

// mode is what a transaction may do.
type mode int

const (
	modeRead mode = iota
	modeWrite
	// modeWriteNoSync writes, and does not wait for the disk.
	modeWriteNoSync
	// modeMigrate writes, and does not read the format, because the hub may have no tables yet.
	modeMigrate
)

// engine is all that differs between SQLite and PostgreSQL. The errors that an engine
// and its sessions return are already worded for the user.
type engine interface {
	// String names the hub, without its password.
	String() string
	// begin starts a transaction, which holds the write lock unless it only reads.
	begin(ctx context.Context, m mode) (session, beginState, error)
	// subscribe gives a channel that is signalled after commits on a topic, until ctx ends.
	subscribe(ctx context.Context, topic string) <-chan struct{}
	// violated reports whether a statement was refused for its values.
	violated(err error) bool
	// dialect expands the {words} of a migration.
	dialect() *strings.Replacer
	// hasWords is the condition for rows of the search table that hold every word of $1.
	hasWords() string
	close() error
}

// beginState is what a transaction learns as it begins.
type beginState struct {
	now Time
	// format is 0 for a database with no tables.
	format int
}

// session is an engine's side of one transaction.
type session interface {
	// exec runs a statement, or queues it for the next call that has to reach the database.
	exec(statement string, args []any) error
	// change runs a statement now, and counts the rows that it changed.
	change(statement string, args []any) (int64, error)
	// query runs queries in order. It returns an error of their callbacks unchanged.
	query(queries []Query) error
	// extendDeadlines lifts the time limits that suit only a short transaction.
	extendDeadlines() error
	// announceMigration makes other processes wait for this transaction without a limit.
	announceMigration() error
	// verify lists what is wrong with the storage itself.
	verify() ([]string, error)
	// analyze updates the query planner's statistics for a table.
	analyze(table string) error
	// commit stores the changes, and signals the subscribers of these topics.
	commit(topics []string) error
	// end rolls back unless commit succeeded, and releases the connection and the locks.
	end()
}
