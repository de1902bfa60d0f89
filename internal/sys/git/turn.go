package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/parley/parley/internal/sys/proc"
)

// holderCheckInterval is how often a process that waits looks at the one whose turn it is.
const holderCheckInterval = 2 * time.Second

// ErrHolderSuspended ends the wait for a process that may never finish.
var ErrHolderSuspended = errors.New("the process whose turn it is has been suspended")

// TakeTurn locks a file, which it makes if need be, and writes this process's name in it. While
// it waits, it calls waiting with each holder. If the file is deleted meanwhile, the error
// is fs.ErrNotExist.
func TakeTurn(ctx context.Context, path string, waiting func(holder string)) (*Lock, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o666)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	lock, err := waitForTurn(ctx, path, waiting)
	if err != nil {
		return nil, err
	}
	if !lock.isAt(path) {
		lock.Release()
		return nil, fs.ErrNotExist
	}
	// The name is only for the notices of those that wait.
	_ = file.Truncate(0)
	_, _ = file.WriteString(string(proc.Of(os.Getpid())))
	return lock, nil
}

func (l *Lock) isAt(path string) bool {
	locked, err := l.file.Stat()
	if err != nil {
		return false
	}
	current, err := os.Stat(path)
	return err == nil && os.SameFile(locked, current)
}

func waitForTurn(ctx context.Context, path string, waiting func(holder string)) (*Lock, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		cancel(followHolder(ctx, path, waiting))
	}()
	lock, err := WaitForLock(ctx, path)
	cancel(nil)
	<-done
	return lock, err
}

// followHolder names each process that holds the turn, until ctx ends or one is suspended.
func followHolder(ctx context.Context, path string, waiting func(holder string)) error {
	var announced string
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(holderCheckInterval):
		}
		holder := proc.ID(readLine(path))
		name := describeHolder(holder)
		if name != announced {
			waiting(name)
			announced = name
		} else if isSuspended(holder) {
			return ErrHolderSuspended
		}
	}
}

func describeHolder(holder proc.ID) string {
	switch {
	case holder.PID() == 0:
		return "its process is not known"
	case !holder.Visible():
		return fmt.Sprintf("process %d in another sandbox, container or machine", holder.PID())
	default:
		return fmt.Sprintf("process %d", holder.PID())
	}
}

func isSuspended(holder proc.ID) bool {
	p, err := proc.Find(holder.PID())
	return err == nil && p.Stopped && p.ID().Same(holder)
}
