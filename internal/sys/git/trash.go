package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/parley/parley/internal/text"
)

// Trash is the directory in which a repository keeps what is left of its removed worktrees.
type Trash string

// TrashAt gives the trash of the repository that holds dir. It need not exist.
func TrashAt(dir string) (trash Trash, inRepository bool) {
	common := findCommonDir(dir)
	return trashOf(common), common != ""
}

func trashOf(common string) Trash { return Trash(filepath.Join(common, "parley", "trash")) }

// Exists is false for an empty trash, which is removed.
func (t Trash) Exists() bool { return exists(string(t)) }

// TrashSize says how much is in a Trash, or was.
type TrashSize struct {
	Worktrees int   `json:"worktrees"`
	Bytes     int64 `json:"bytes"`
}

func (s TrashSize) String() string {
	return fmt.Sprintf("%s of %s", text.Bytes(s.Bytes), text.Count(s.Worktrees, "removed worktree"))
}

func (t Trash) entries() ([]trashEntry, error) {
	listed, err := os.ReadDir(string(t))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var entries []trashEntry
	for _, entry := range listed {
		if entry.IsDir() && entryName().MatchString(entry.Name()) {
			entries = append(entries, trashEntry(filepath.Join(string(t), entry.Name())))
		}
	}
	return entries, nil
}

// Size measures the files that can be read.
func (t Trash) Size(ctx context.Context) (TrashSize, error) {
	entries, err := t.entries()
	if err != nil {
		return TrashSize{}, err
	}
	size := TrashSize{Worktrees: len(entries)}
	for _, entry := range entries {
		size.Bytes += entry.bytes(ctx)
	}
	return size, context.Cause(ctx)
}

// Empty deletes everything in the trash, except a worktree that is being removed just now.
// It goes on after an entry that it cannot delete.
func (t Trash) Empty(ctx context.Context) (TrashSize, error) {
	entries, err := t.entries()
	if err != nil {
		return TrashSize{}, err
	}
	var deleted TrashSize
	var failures []error
	for _, entry := range entries {
		lock, err := TryLock(string(entry))
		if errors.Is(err, syscall.EWOULDBLOCK) || errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			failures = append(failures, err)
			continue
		}
		bytes := entry.bytes(ctx)
		err = entry.delete(ctx)
		lock.Release()
		if err != nil {
			failures = append(failures, err)
			continue
		}
		deleted.Worktrees++
		deleted.Bytes += bytes
	}
	removeEmptyDirs(string(t), filepath.Dir(string(t)))
	return deleted, errors.Join(failures...)
}

// trashEntry is the directory in a Trash for one worktree. Whoever changes it holds a lock on it.
type trashEntry string

// entryName tells a trashEntry from whatever else someone has put in the trash, or linked it to.
var entryName = text.Pattern(`-[0-9a-f]{12}$`)

// What a trashEntry may hold.
const (
	// entryFiles is the worktree's directory.
	entryFiles = "files"
	// entryLink leads to that directory instead, if it is on another file system.
	entryLink = "files-elsewhere"
	// entryAdmin is the worktree's adminDir.
	entryAdmin = "git"
	// entryInventory is there until the removal has finished.
	entryInventory = "inventory.json"
	// entryScratch holds the removal's temporary files.
	entryScratch = "scratch"
)

func (e trashEntry) file(name string) string { return filepath.Join(string(e), name) }

// elsewhereName names the entry's files where they stay beside the other worktrees.
func (e trashEntry) elsewhereName() string { return ".trash-" + filepath.Base(string(e)) }

// files is where the worktree's directory is. It follows only a link that a removal has made.
func (e trashEntry) files() string {
	target, err := os.Readlink(e.file(entryLink))
	if err == nil && filepath.Base(target) == e.elsewhereName() {
		return target
	}
	return e.file(entryFiles)
}

// lock makes the entry if it is not there, and locks it. Until it is locked, another command may
// remove it, or the trash, for being empty.
func (e trashEntry) lock(ctx context.Context) (*Lock, error) {
	for ctx.Err() == nil {
		err := e.create()
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		lock, err := WaitForLock(ctx, string(e))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if lock.isAt(string(e)) {
			return lock, nil
		}
		lock.Release()
	}
	return nil, context.Cause(ctx)
}

// create makes the entry private, as the worktree may have been by way of a directory above it.
func (e trashEntry) create() error {
	if err := os.MkdirAll(filepath.Dir(string(e)), 0o777); err != nil {
		return err
	}
	if err := os.Mkdir(string(e), ownerAccess); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// takeFiles renames a worktree's directory into the entry or, if no rename can reach that, to a
// hidden name beside it.
func (e trashEntry) takeFiles(dir string) error {
	makeDirWritable(dir)
	err := os.Rename(dir, e.file(entryFiles))
	if !errors.Is(err, syscall.EXDEV) {
		return err
	}
	elsewhere := filepath.Join(realPath(filepath.Dir(dir)), e.elsewhereName())
	os.Remove(e.file(entryLink)) // An interrupted removal may have made it.
	if err := os.Symlink(elsewhere, e.file(entryLink)); err != nil {
		return err
	}
	return os.Rename(dir, elsewhere)
}

// tidy removes the entry if it holds nothing, and then the trash likewise.
func (e trashEntry) tidy() {
	if e.isEmpty() {
		os.Remove(e.file(entryLink))
	}
	trash := filepath.Dir(string(e))
	removeEmptyDirs(string(e), trash, filepath.Dir(trash))
}

func (e trashEntry) isEmpty() bool {
	entries, err := os.ReadDir(string(e))
	if err != nil || slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() != entryLink }) {
		return false
	}
	isMounted := exists(filepath.Dir(e.files()))
	return isMounted && !exists(e.files())
}

// roots are the trees that the entry's files are in. The one with the link to the other is last.
func (e trashEntry) roots() []string {
	if e.files() == e.file(entryFiles) {
		return []string{string(e)}
	}
	return []string{e.files(), string(e)}
}

// delete leaves whatever is mounted in the entry, as that belongs somewhere else.
func (e trashEntry) delete(ctx context.Context) error {
	for _, root := range e.roots() {
		everything := &sweeper{isSpare: func(sweptFile) bool { return true }, entersRepositories: true}
		left := everything.sweep(ctx, root)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if len(left.kept) > 0 {
			return fmt.Errorf("%s cannot be deleted, or has something mounted in it", filepath.Join(root, left.kept[0]))
		}
	}
	return nil
}

func (e trashEntry) bytes(ctx context.Context) int64 {
	var total int64
	for _, root := range e.roots() {
		_ = filepath.WalkDir(root, func(_ string, entry fs.DirEntry, err error) error { // The caller checks ctx.
			if err == nil && entry.Type().IsRegular() {
				total += sizeOf(entry)
			}
			return ctx.Err()
		})
	}
	return total
}

func sizeOf(entry fs.DirEntry) int64 {
	info, err := entry.Info()
	if err != nil {
		return 0
	}
	return info.Size()
}
