package gate

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/files"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/proc"
)

const (
	// maxUnused is how long a checkout is kept after its last run.
	maxUnused = 14 * 24 * time.Hour
	// envHeld lists the stores that the runs above a command hold, for which it must not wait.
	envHeld = "PARLEY_GATES"

	// lockFile is locked by the run whose turn it is. It is written at each run.
	lockFile = "lock"
	// sourceFile names the git directory of the repository that a store is for.
	sourceFile = "source"
	// workDir holds all else, and can be deleted at any time between runs.
	workDir = "work"
)

var errStoreUnusable = errors.New("the kept checkout cannot be used")

// store is a directory with one repository's checkout, and the records that keep it up to date.
type store struct {
	dir     string
	lock    *git.Lock // nil for a temporary store
	release func()
}

// Dir holds the checkouts of all repositories. Deleting it loses nothing.
func Dir() string { return filepath.Join(config.CacheDir(), "gate") }

func (s *store) file(name string) string { return filepath.Join(s.dir, workDir, name) }

func (s *store) checkout() string { return s.file("checkout") }

func (s *store) clear(ctx context.Context) error { return git.RemoveTree(ctx, s.file("")) }

// makeDirs fails if a run has put a link in the checkout's place.
func (s *store) makeDirs() error {
	if err := os.MkdirAll(s.checkout(), 0o777); err != nil {
		return err
	}
	if files.RealPath(s.checkout()) != s.checkout() {
		return fmt.Errorf("%s is a link", s.checkout())
	}
	return nil
}

// usualMode gives the permissions that a new directory gets here.
func (s *store) usualMode() (fs.FileMode, error) {
	probe := s.file("probe")
	if err := os.MkdirAll(probe, 0o777); err != nil {
		return 0, err
	}
	info, err := os.Stat(probe)
	if err != nil {
		return 0, err
	}
	return info.Mode().Perm(), os.Remove(probe)
}

func shortHash(s string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(s))) }

// openStore gives the repository's own store. Where that cannot be had, as in a sandbox, it
// gives a temporary one.
func openStore(ctx context.Context, options Options, user userTrees) (*store, error) {
	dir := filepath.Join(files.RealPath(Dir()), shortHash(options.Repo.Common))
	isHeldAbove := slices.Contains(filepath.SplitList(os.Getenv(envHeld)), dir)
	if isHeldAbove || user.hold(dir) {
		return temporaryStore(user)
	}
	lock, err := lockStore(ctx, dir, options)
	if errors.Is(err, errStoreUnusable) {
		return temporaryStore(user)
	}
	if err != nil {
		return nil, err
	}
	pruneStores(ctx)
	return &store{dir: dir, lock: lock, release: lock.Release}, nil
}

func lockStore(ctx context.Context, dir string, options Options) (*git.Lock, error) {
	path := filepath.Join(dir, lockFile)
	for {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, errStoreUnusable
		}
		lock, err := git.TakeTurn(ctx, path, func(holder string) {
			options.Notify("waiting for another check in this repository (%s)", holder)
		})
		if ctx.Err() != nil && err != nil {
			return nil, context.Cause(ctx)
		}
		if errors.Is(err, fs.ErrNotExist) { // It has just been pruned.
			continue
		}
		if err != nil {
			return nil, errStoreUnusable
		}
		if err := os.WriteFile(filepath.Join(dir, sourceFile), []byte(options.Repo.Common), 0o600); err != nil {
			lock.Release()
			return nil, errStoreUnusable
		}
		return lock, nil
	}
}

func temporaryStore(user userTrees) (*store, error) {
	dir, remove, err := proc.TempDir("parley-gate-")
	if err != nil {
		return nil, err
	}
	dir = files.RealPath(dir)
	if user.hold(dir) {
		remove()
		return nil, fmt.Errorf("%s cannot be used, and TMPDIR is in the working tree; set it to another directory", Dir())
	}
	return &store{dir: dir, release: remove}, nil
}

// pruneStores deletes the stores that are long unused, or whose repository is gone. What it
// cannot delete waits for the next run.
func pruneStores(ctx context.Context) {
	entries, _ := os.ReadDir(Dir())
	for _, entry := range entries {
		dir := filepath.Join(Dir(), entry.Name())
		if !isObsolete(dir) {
			continue
		}
		lock, err := git.TryLock(filepath.Join(dir, lockFile))
		if err != nil {
			continue
		}
		// The lock goes last, so that no run begins in a store that is being deleted.
		if err := git.RemoveTree(ctx, filepath.Join(dir, workDir)); err == nil {
			os.Remove(filepath.Join(dir, sourceFile))
			os.Remove(filepath.Join(dir, lockFile))
			os.Remove(dir)
		}
		lock.Release()
	}
}

func isObsolete(dir string) bool {
	info, err := os.Stat(filepath.Join(dir, lockFile))
	if err != nil {
		return false
	}
	source := files.ReadLine(filepath.Join(dir, sourceFile))
	isOrphan := source != "" && !files.Exists(source)
	return isOrphan || time.Since(info.ModTime()) > maxUnused
}
