package hub

import (
	"context"
	"path/filepath"

	"github.com/gofrs/flock"
)

// lock takes the write lock, and gives the function that releases it. The lock is a file
// lock, so that writers queue in the kernel.
// SQLite's own lock is won by polling, which lets one writer lose again and again.
func (e *sqliteEngine) lock(ctx context.Context) (func(), error) {
	wait := newLockWait(e.dir, e.options)
	if _, err := receive(ctx, wait, e.writerTurn, e.isMigrating); err != nil {
		return nil, err
	}
	file := flock.New(filepath.Join(e.dir, "hub.lock"))
	unlock := func() {
		_ = file.Unlock() // The lock ends with the process in any case.
		e.writerTurn <- struct{}{}
	}
	locked, err := file.TryLock()
	if err != nil {
		unlock()
		return nil, err
	}
	if locked {
		return unlock, nil
	}

	result := make(chan error, 1)
	go func() { result <- file.Lock() }()
	lockErr, err := receive(ctx, wait, result, e.isMigrating)
	if err != nil {
		// The system call cannot be cancelled, so the lock is released when it arrives.
		go func() {
			<-result
			unlock()
		}()
		return nil, err
	}
	if lockErr != nil {
		unlock()
		return nil, lockErr
	}
	return unlock, nil
}

// migrationLock is held, besides the write lock, by a process that is migrating the hub.
func (e *sqliteEngine) migrationLock() *flock.Flock {
	return flock.New(filepath.Join(e.dir, "migration.lock"))
}

func (e *sqliteEngine) isMigrating() bool {
	file := e.migrationLock()
	defer file.Close()
	free, err := file.TryRLock()
	return err == nil && !free
}
