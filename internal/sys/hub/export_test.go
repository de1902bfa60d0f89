package hub

import "time"

// ShortLockTimeout is the limit on a wait for the lock under ShortTimeouts.
const ShortLockTimeout = time.Second

// ShortTimeouts lets a test outlast each of the hub's limits.
func ShortTimeouts() Option {
	return func(o *options) {
		o.timeouts.notice = 100 * time.Millisecond
		o.timeouts.lock = ShortLockTimeout
		o.timeouts.answer = time.Second
		o.timeouts.idleWriter = 2 * time.Second
		o.timeouts.heartbeat = 200 * time.Millisecond
	}
}

// NoPolling leaves a signal as the only thing that can wake Wait.
func NoPolling() Option {
	return func(o *options) { o.timeouts.poll = time.Hour }
}

// StartMigration lets a test hold a migration open.
func (tx *Tx) StartMigration() error { return tx.startMigration() }
