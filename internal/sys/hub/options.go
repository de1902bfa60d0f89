package hub

import (
	"slices"
	"time"
)

// Option changes how a hub is opened.
type Option func(*options)

type options struct {
	onWait           func(what string)
	mayMigrate       bool
	deferFormatCheck bool
	migrations       []string
	timeouts         timeouts
}

// timeouts are the hub's limits on waiting. Tests shorten them.
type timeouts struct {
	// notice is how long a wait lasts before OnWait is told of it.
	notice time.Duration
	// lock is how long a transaction waits for its turn, unless a migration is running.
	lock time.Duration
	// answer is how long PostgreSQL may take to answer, beyond any wait for a lock.
	answer time.Duration
	// idleWriter is how long PostgreSQL lets a silent client keep the write lock.
	idleWriter time.Duration
	// heartbeat is how often the LISTEN connection is tested.
	heartbeat time.Duration
	// poll is how often Wait reads the hub with no signal, and so what a lost signal costs.
	poll time.Duration
}

func newOptions(opts []Option) options {
	settings := options{
		onWait:     func(string) {},
		migrations: embeddedMigrations(),
		timeouts: timeouts{
			notice:     2 * time.Second,
			lock:       30 * time.Second,
			answer:     10 * time.Second,
			idleWriter: 20 * time.Second,
			heartbeat:  10 * time.Second,
			poll:       3 * time.Second,
		},
	}
	for _, apply := range opts {
		apply(&settings)
	}
	return settings
}

// OnWait has report called when opening the hub or starting a transaction has taken two
// seconds. Its argument completes the phrase "waiting for". It may be called from any
// goroutine, and must not use the hub.
func OnWait(report func(what string)) Option {
	return func(o *options) { o.onWait = report }
}

// DeferFormatCheck saves opening the hub a transaction: the first transaction checks the
// format as it begins, and ErrOutdated or ErrNewer comes from that transaction.
func DeferFormatCheck() Option {
	return func(o *options) { o.deferFormatCheck = true }
}

// WithExtraMigration opens the hub as a later release would, whose schema has one more
// file. It is for tests of upgrades.
func WithExtraMigration(script string) Option {
	return func(o *options) { o.migrations = append(slices.Clip(o.migrations), script) }
}
