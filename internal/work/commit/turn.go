package commit

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/parley/parley/internal/sys/git"
)

const (
	// turnFile, in the git directory, is locked by the commit whose turn it is, and names its process.
	turnFile = "parley-commit.lock"
	// envTurn tells a commit that a hook or a condition has started not to wait for the
	// commit that started it.
	envTurn = "PARLEY_COMMITTING"
)

// takeTurn queues behind parley's other commits in this checkout. Racing them would be as
// safe, but every loser would run its conditions again. So a commit goes ahead of one that
// is suspended, which may never finish.
func (b *builder) takeTurn(ctx context.Context) (endTurn func(), err error) {
	if os.Getenv(envTurn) == b.shared.Dir {
		return func() {}, nil
	}
	b.shared = b.shared.With(envTurn + "=" + b.shared.Dir)
	lock, err := git.TakeTurn(ctx, filepath.Join(b.shared.Dir, turnFile), func(holder string) {
		b.notify("waiting for another parley commit in this checkout (%s)", holder)
	})
	if errors.Is(err, git.ErrHolderSuspended) {
		b.notify("going ahead, because the commit whose turn it is has been suspended")
		return func() {}, nil
	}
	if err != nil {
		return nil, err
	}
	return lock.Release, nil
}
