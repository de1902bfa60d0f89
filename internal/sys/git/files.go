package git

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/parley/parley/internal/sys/deps"
	"github.com/parley/parley/internal/sys/files"
)

const (
	// removeAttempts and removePause bound how long RemoveTree races a process that is
	// still writing in the tree.
	removeAttempts = 20
	removePause    = 50 * time.Millisecond
	// ownerAccess is the mode that a directory needs for its entries to be deleted.
	ownerAccess = 0o700
)

// CopyFile copies a file or a symlink, with its mode and time, making the directories that
// it needs. It fails if the destination exists.
func CopyFile(from, to string) error {
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	if info.Mode().Type() == fs.ModeSymlink {
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return os.Symlink(target, to)
	}
	if err := copyContent(from, to, info.Mode().Perm()); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}

func copyContent(from, to string, mode fs.FileMode) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	destination, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if _, err := io.Copy(destination, source); err != nil {
		destination.Close()
		return err
	}
	return destination.Close()
}

// RemoveTree is os.RemoveAll for a tree that may have read-only directories, or in which a
// process that outlived parley may still be writing.
func RemoveTree(ctx context.Context, root string) error {
	for attempt := 1; ; attempt++ {
		err := os.RemoveAll(root)
		if err == nil || attempt == removeAttempts {
			return err
		}
		if errors.Is(err, fs.ErrPermission) {
			makeDirsWritable(root)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(removePause):
		}
	}
}

// makeDirsWritable ignores errors, because the removal that follows reports them.
func makeDirsWritable(root string) {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			makeDirWritable(path)
		}
		return nil
	})
}

// makeDirWritable follows no symlink. It ignores errors, because the next step meets them again.
func makeDirWritable(dir string) {
	info, err := os.Lstat(dir)
	if err == nil && info.IsDir() {
		_ = os.Chmod(dir, info.Mode()|ownerAccess)
	}
}

// removeEmptyDirs removes those of the paths that are empty directories, and never a symlink.
func removeEmptyDirs(paths ...string) {
	for _, path := range paths {
		_ = syscall.Rmdir(path) // It fails for anything else.
	}
}

// replaceFile writes a file atomically, and not through a symlink that is in its place.
func replaceFile(path, content string) error {
	temporary := path + ".lock"
	os.Remove(temporary)
	if err := os.WriteFile(temporary, []byte(content), 0o666); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}

// checksum is of a file's content, or a symlink's target. It is empty for anything else, and for
// a file that cannot be read.
func checksum(path string) string {
	info, err := os.Lstat(path)
	if err != nil {
		return ""
	}
	if target, err := os.Readlink(path); err == nil {
		return "-> " + target
	}
	if !info.Mode().IsRegular() {
		return ""
	}
	sum, _ := deps.Checksum(path) // It is empty after an error.
	return sum
}

// sameContent reports whether two files, or two symlinks, are known to hold the same.
func sameContent(a, b string) bool {
	first, err := os.Lstat(a)
	if err != nil {
		return false
	}
	second, err := os.Lstat(b)
	if err != nil || first.Size() != second.Size() {
		return false
	}
	sum := checksum(a)
	return sum != "" && sum == checksum(b)
}

func exists(path string) bool { return files.Exists(path) }

func readLine(path string) string { return files.ReadLine(path) }

// samePath reports whether two absolute paths lead to one place, which need not exist.
func samePath(a, b string) bool { return realPath(a) == realPath(b) }

func realPath(path string) string { return files.RealPath(path) }

// absoluteFrom takes a relative path to start at dir.
func absoluteFrom(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
