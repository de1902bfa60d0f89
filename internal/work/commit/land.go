package commit

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
)

const (
	// indexLockTimeout is how long another git command may hold the index's lock.
	indexLockTimeout = 3 * time.Second
	// maxIndexLockPause is the longest pause between two tries for that lock, which is only a
	// file and so cannot be waited on.
	maxIndexLockPause = 50 * time.Millisecond

	// indexFile has this name both in the git directory and in a scratch directory.
	indexFile = "index"
	// indexLockFile, in the git directory, is the lock that git takes on the index.
	indexLockFile = "index.lock"
	// lockOwnerFile, in a scratch directory, becomes that lock.
	lockOwnerFile = "owner"
)

var errHeadMoved = errors.New("HEAD has moved")

// land moves HEAD to the commit, and brings the shared index up to date with it.
//
// Both are locked before either changes, and the index changes first. A plain git commit
// that saw the new HEAD with the old index would revert this one.
func (b *builder) land(ctx context.Context, sha string) error {
	if err := b.lockIndex(ctx); err != nil {
		return err
	}
	defer os.Remove(b.gitFile(indexLockFile))
	if err := b.requireNoOperation(ctx); err != nil {
		return err
	}
	if err := b.prepareIndex(ctx); err != nil {
		return err
	}
	if err := b.recordLanding(sha); err != nil {
		return err
	}
	update, err := b.prepareHead(ctx, sha)
	if err != nil {
		return err
	}
	// From here an interrupt would only do harm, so no step takes ctx.
	if err := os.Rename(b.scratch.File(indexFile), b.gitFile(indexFile)); err != nil {
		return errors.Join(err, update.abort())
	}
	if err := update.commit(); err != nil {
		return errors.Join(err, b.restoreIndex(b.scratch))
	}
	return nil
}

// gitFile gives the path of a file in the checkout's git directory.
func (b *builder) gitFile(name string) string { return filepath.Join(b.shared.Dir, name) }

func (b *builder) writeCommit(ctx context.Context) (string, error) {
	args := []string{"commit-tree", "-F", b.messageFile(), b.tree}
	if b.parent != "" {
		args = append(args, "-p", b.parent)
	}
	if b.sign {
		args = append(args, "-S")
	}
	return b.shared.Run(ctx, args...)
}

// lockIndex takes git's lock on the shared index.
func (b *builder) lockIndex(ctx context.Context) error {
	deadline := time.Now().Add(indexLockTimeout)
	for pause := time.Millisecond; ; pause = min(2*pause, maxIndexLockPause) {
		err := b.createIndexLock()
		if !errors.Is(err, fs.ErrExist) {
			return err
		}
		if time.Now().After(deadline) {
			return lockHeld(b.gitFile(indexLockFile) + " exists")
		}
		// The holder may be a commit that was killed after this one began.
		if err := b.recoverKilledCommits(ctx); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}

// createIndexLock makes the lock file with the scratch directory's name in it, by which a
// later commit can tell the lock of a killed one from the lock of a running git.
func (b *builder) createIndexLock() error {
	owner := []byte(filepath.Base(b.scratch.Path))
	if err := os.WriteFile(b.scratch.File(lockOwnerFile), owner, 0o666); err != nil {
		return err
	}
	// A hard link makes the file and its content appear at once.
	err := os.Link(b.scratch.File(lockOwnerFile), b.gitFile(indexLockFile))
	if err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	// Some file systems have no hard links.
	file, err := os.OpenFile(b.gitFile(indexLockFile), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o666)
	if err != nil {
		return err
	}
	defer file.Close()
	_, _ = file.Write(owner) // The lock holds even without its owner's name.
	return nil
}

func lockHeld(what string) error {
	return fault.New(fault.Conflict, "another git process holds a lock (%s); nothing was committed", what).
		WithHint("try again when it has finished; if none is running, tell a person")
}

// prepareIndex makes the private index what the shared one is to become: the committed
// paths are brought up to date, and the rest is left as it is.
func (b *builder) prepareIndex(ctx context.Context) error {
	if err := b.resetPrivateIndex(); err != nil {
		return err
	}
	var entries, present []string
	for _, c := range b.changes {
		entries = append(entries, c.mode+" "+c.object+"\t"+c.path)
		if !c.deleted() {
			present = append(present, c.path)
		}
	}
	if _, err := b.private.Feed(ctx, git.Paths(entries), "update-index", "-z", "--index-info"); err != nil {
		return err
	}
	if len(present) == 0 {
		return nil
	}
	if len(present) > maxPathspecs {
		present = []string{"."}
	}
	// If the refresh fails, the next git status does it.
	_, _ = b.private.Feed(ctx, git.Paths(present), "--literal-pathspecs", "add", "--refresh", "--pathspec-from-file=-", "--pathspec-file-nul")
	return nil
}
