package commit

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/proc"
)

const (
	// lockTime is how long another git command may hold one of git's locks.
	lockTime = 3 * time.Second
	// envTurn tells a commit that is started by a hook or a condition that its turn
	// has come.
	envTurn = "PARLEY_COMMITTING"
)

var errMoved = errors.New("HEAD has moved")

// takeTurn queues behind parley's other commits in this checkout. Racing them
// would be as safe, but every loser would run its conditions again.
func (b *build) takeTurn(ctx context.Context) (unlock func(), err error) {
	if os.Getenv(envTurn) == b.shared.Dir {
		return func() {}, nil
	}
	b.shared = b.shared.With(envTurn + "=" + b.shared.Dir)
	lock := flock.New(filepath.Join(b.shared.Dir, "parley-commit.lock"))
	_, err = lock.TryLockContext(ctx, 2*time.Millisecond)
	return func() { _ = lock.Unlock() }, err
}

// land moves HEAD to the commit, and brings the shared index up to date with it.
//
// Both are locked before either changes, and the index changes first. A plain git
// commit that saw the new HEAD with the old index would revert this one.
func (b *build) land(ctx context.Context) (sha string, err error) {
	args := []string{"commit-tree", "-F", b.messageFile(), b.tree}
	if b.parent != "" {
		args = append(args, "-p", b.parent)
	}
	if b.sign {
		args = append(args, "-S")
	}
	if sha, err = b.shared.Run(ctx, args...); err != nil {
		return "", err
	}
	index := filepath.Join(b.shared.Dir, "index")
	if err := lockIndex(ctx, index+".lock"); err != nil {
		return "", err
	}
	defer os.Remove(index + ".lock")
	ctx = context.WithoutCancel(ctx) // From here an interrupt would only do harm.
	if err := b.atRest(ctx); err != nil {
		return "", err
	}
	finish, err := b.prepareHead(ctx, sha)
	if err != nil {
		return "", err
	}
	undo, err := b.swapIndex(ctx, index)
	if err != nil {
		return "", errors.Join(err, finish("abort"))
	}
	if err := finish("commit"); err != nil {
		return "", errors.Join(err, undo())
	}
	return sha, nil
}

func lockIndex(ctx context.Context, path string) error {
	for deadline := time.Now().Add(lockTime); ctx.Err() == nil; time.Sleep(time.Millisecond) {
		lock, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o666)
		switch {
		case err == nil:
			return lock.Close()
		case !errors.Is(err, fs.ErrExist):
			return err
		case time.Now().After(deadline):
			return held(path + " exists")
		}
	}
	return context.Cause(ctx)
}

func held(what string) error {
	return fault.New(fault.Conflict, "another git process holds a lock (%s); nothing was committed", what).
		WithHint("try again when it has finished; if none is running, tell a person")
}

// prepareHead locks HEAD, if it is still the parent. finish commits or aborts.
func (b *build) prepareHead(ctx context.Context, sha string) (finish func(verb string) error, err error) {
	subject, _, _ := strings.Cut(strings.TrimSpace(b.Message), "\n")
	cmd := b.shared.Command(ctx, "-c", "core.filesRefLockTimeout=1000", "update-ref", "-m", "commit: "+subject, "--stdin")
	complaints := &proc.Tail{Limit: maxOutput}
	cmd.Stderr = complaints
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := cmd.StdoutPipe()
	if err := cmp.Or(err, cmd.Start()); err != nil {
		return nil, err
	}
	finish = func(verb string) error {
		fmt.Fprintln(input, verb)
		input.Close()
		if err := cmd.Wait(); err != nil {
			return fmt.Errorf("git update-ref: %s", complaints)
		}
		return nil
	}
	fmt.Fprintf(input, "start\nupdate HEAD %s %s\nprepare\n", sha, cmp.Or(b.parent, strings.Repeat("0", len(sha))))
	for replies := bufio.NewScanner(output); replies.Scan(); {
		if replies.Text() == "prepare: ok" && b.currentBranch(ctx) == b.branch {
			return finish, nil
		} else if replies.Text() == "prepare: ok" {
			return nil, cmp.Or(finish("abort"), errMoved)
		}
	}
	err = finish("abort")
	if now, _ := b.shared.Resolve(ctx, "HEAD"); now != b.parent {
		return nil, errMoved
	}
	if strings.Contains(complaints.String(), ".lock") {
		return nil, held(strings.SplitN(complaints.String(), "\n", 2)[0])
	}
	return nil, err
}

// swapIndex gives the shared index the committed paths, and leaves the rest of it.
func (b *build) swapIndex(ctx context.Context, index string) (undo func() error, err error) {
	next, old := filepath.Join(b.scratch, "index"), filepath.Join(b.scratch, "old")
	os.Remove(next)
	repo, err := b.shared.Scratch(b.scratch)
	if err != nil {
		return nil, err
	}
	var entries, present []string
	for _, c := range b.changes {
		if entries = append(entries, c.mode+" "+c.object+"\t"+c.path); !c.deleted() {
			present = append(present, c.path)
		}
	}
	if _, err := repo.Feed(ctx, git.Paths(entries), "update-index", "-z", "--index-info"); err != nil {
		return nil, err
	}
	if len(present) > fewPaths {
		present = []string{"."}
	}
	if len(present) > 0 { // If this fails, the next git status does it.
		_, _ = repo.Feed(ctx, git.Paths(present), "--literal-pathspecs", "add", "--refresh", "--pathspec-from-file=-", "--pathspec-file-nul")
	}
	undo = func() error { return os.Remove(index) }
	if os.Link(index, old) == nil || git.CopyFile(index, old) == nil {
		undo = func() error { return os.Rename(old, index) }
	}
	return undo, os.Rename(next, index)
}
