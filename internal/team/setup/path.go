package setup

import (
	"os"
	"path/filepath"
)

// maxLinks is the longest chain of symbolic links that Linux follows.
const maxLinks = 40

// followLinks returns the file that a write to path would change. Unlike
// filepath.EvalSymlinks, it works when that file does not exist yet.
func followLinks(path string) string {
	for range maxLinks {
		dir := resolveDir(filepath.Dir(path))
		path = filepath.Join(dir, filepath.Base(path))
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		path = target
		if !filepath.IsAbs(target) {
			path = filepath.Join(dir, target)
		}
	}
	return path
}

// resolveDir follows the links in as much of a directory's path as exists.
func resolveDir(dir string) string {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		return resolved
	}
	parent := filepath.Dir(dir)
	if parent == dir {
		return dir
	}
	return filepath.Join(resolveDir(parent), filepath.Base(dir))
}

// exists is true of a broken link too.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// sameFile reports whether two paths lead to one existing file.
func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}
