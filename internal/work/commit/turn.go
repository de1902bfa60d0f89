package commit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/proc"
)

const (
	// turnFile, in the git directory, is locked by the commit whose turn it is, and names its process.
	turnFile = "parley-commit.lock"
	// envTurn tells a commit that a hook or a condition has started not to wait for the
	// commit that started it.
	envTurn = "PARLEY_COMMITTING"
	// holderCheckInterval is how often a waiting commit looks at the one whose turn it is.
	holderCheckInterval = 2 * time.Second
)

var errHolderSuspended = errors.New("the commit whose turn it is has been suspended")

// takeTurn queues behind parley's other commits in this checkout. Racing them would be as
// safe, but every loser would run its conditions again. So a commit goes ahead of one that
// is suspended, which may never finish.
func (b *builder) takeTurn(ctx context.Context) (endTurn func(), err error) {
	if os.Getenv(envTurn) == b.shared.Dir {
		return func() {}, nil
	}
	b.shared = b.shared.With(envTurn + "=" + b.shared.Dir)
	path := filepath.Join(b.shared.Dir, turnFile)
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o666)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	lock, err := b.waitForTurn(ctx, path)
	if errors.Is(err, errHolderSuspended) {
		b.notify("going ahead, because %s", err)
		return func() {}, nil
	}
	if err != nil {
		return nil, err
	}
	// The name is only for the notices of the commits that wait.
	_ = file.Truncate(0)
	_, _ = file.WriteString(string(proc.Of(os.Getpid())))
	return lock.Release, nil
}

func (b *builder) waitForTurn(ctx context.Context, path string) (*git.Lock, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		cancel(b.followHolder(ctx, path))
	}()
	lock, err := git.WaitForLock(ctx, path)
	cancel(nil)
	<-done
	return lock, err
}

// followHolder names each commit that holds the turn, until ctx ends or one is suspended.
func (b *builder) followHolder(ctx context.Context, path string) error {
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
			b.notify("waiting for another parley commit in this checkout (%s)", name)
			announced = name
		} else if isSuspended(holder) {
			return errHolderSuspended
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
