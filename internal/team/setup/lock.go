package setup

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"
)

const (
	lockTimeout       = 30 * time.Second
	lockRetryInterval = 20 * time.Millisecond
)

// takeLock waits until no other run is writing. The kernel releases the lock of a killed
// run. The file is never deleted, or two runs could each lock a file of that name.
func takeLock(timeout time.Duration) (*flock.Flock, error) {
	path := filepath.Join(config.DataDir(), "init.lock")
	if err := os.MkdirAll(config.DataDir(), 0o700); err != nil {
		return nil, writeFailure(path, err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()

	// NFS grants an exclusive lock only on a file that is open for writing.
	lock := flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDWR))
	_, err := lock.TryLockContext(ctx, lockRetryInterval)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fault.New(fault.TimedOut, "another parley init has held %s for %s", path, timeout).
			WithHint("let it finish or stop it, then run this again")
	}
	if err != nil {
		return nil, writeFailure(path, err)
	}
	return lock, nil
}
