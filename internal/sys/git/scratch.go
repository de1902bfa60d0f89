package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/parley/parley/internal/text"
)

// scratchName matches the names that NewScratchDir chooses.
var scratchName = text.Pattern(`^parley-[0-9]+$`)

// ScratchDir is one command's private directory. It is in the checkout's git directory, so
// that a file can be renamed from it over the index. It is locked while in use, so that
// one that a killed command left can be told from one that a running command needs.
type ScratchDir struct {
	Path string
	Lock *Lock
}

// NewScratchDir makes a ScratchDir and locks it.
func (r Repo) NewScratchDir(ctx context.Context) (ScratchDir, error) {
	for {
		path, err := os.MkdirTemp(r.Dir, "parley-")
		if err != nil {
			return ScratchDir{}, err
		}
		// Until the directory is locked, another command may take it for abandoned and remove it.
		lock, err := WaitForLock(ctx, path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			os.Remove(path)
			return ScratchDir{}, err
		}
		if exists(path) {
			return ScratchDir{Path: path, Lock: lock}, nil
		}
		lock.Release()
	}
}

// AbandonedScratchDirs locks and lists the scratch directories that killed commands have left.
func (r Repo) AbandonedScratchDirs() ([]ScratchDir, error) {
	entries, err := os.ReadDir(r.Dir)
	if err != nil {
		return nil, err
	}
	var abandoned []ScratchDir
	for _, entry := range entries {
		if !entry.IsDir() || !scratchName().MatchString(entry.Name()) {
			continue
		}
		path := filepath.Join(r.Dir, entry.Name())
		if lock, err := TryLock(path); err == nil {
			abandoned = append(abandoned, ScratchDir{Path: path, Lock: lock})
		}
	}
	return abandoned, nil
}

// File gives the path of a file in the directory.
func (s ScratchDir) File(name string) string { return filepath.Join(s.Path, name) }

// Remove deletes the directory and unlocks it. Whatever it cannot delete counts as abandoned.
func (s ScratchDir) Remove() {
	os.RemoveAll(s.Path)
	s.Lock.Release()
}

// Scratch is r with a private copy of its index, in dir. The copy keeps the index's record
// of which files are unchanged, and the modification time that the record depends on.
func (r Repo) Scratch(dir string) (Repo, error) {
	private := filepath.Join(dir, "index")
	if err := r.CopyIndex(private); err != nil {
		return Repo{}, err
	}
	return r.WithIndex(private), nil
}

// CopyIndex copies the checkout's index to a new file. If there is no index, it makes none.
func (r Repo) CopyIndex(to string) error {
	index := filepath.Join(r.Dir, "index")
	// git replaces an index and never rewrites one, so a hard link is as good as a copy.
	err := os.Link(index, to)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return CopyFile(index, to)
}
