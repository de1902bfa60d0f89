package proc

import (
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// TempDir makes a temporary directory, as os.MkdirTemp does, and returns its absolute path.
// The directory goes when remove is called, or when parley ends without calling it.
func TempDir(pattern string) (dir string, remove func(), err error) {
	parent, err := filepath.Abs(os.TempDir())
	if err != nil {
		return "", nil, err
	}
	dir, err = os.MkdirTemp(parent, pattern)
	if err != nil {
		return "", nil, err
	}
	processGuard.addDir(dir)
	remove = sync.OnceFunc(func() {
		removeTree(dir)
		processGuard.forgetDir(dir)
	})
	return dir, remove, nil
}

// removeTree removes as much of a directory as it can. That includes read-only directories,
// such as those of Go's module cache.
func removeTree(dir string) {
	if err := os.RemoveAll(dir); err == nil {
		return
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir)
}
