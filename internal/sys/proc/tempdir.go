package proc

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// TempDir makes a temporary directory whose name begins with prefix, and returns its absolute path.
// The directory goes when remove is called, or when parley ends without calling it.
func TempDir(prefix string) (dir string, remove func(), err error) {
	parent, err := filepath.Abs(os.TempDir())
	if err != nil {
		return "", nil, err
	}
	// The guard learns of the directory before it exists, so that no kill comes between the two.
	dir = filepath.Join(parent, prefix+rand.Text())
	processGuard.addDir(dir)
	if err := os.Mkdir(dir, 0o700); err != nil {
		processGuard.forgetDir(dir)
		return "", nil, err
	}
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
