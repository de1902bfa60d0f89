// Package files has the small questions about a path that several packages ask.
package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Exists reports whether a path can be seen. It follows no symlink.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// ReadLine gives the content of a one-line file, or nothing if the file cannot be read.
func ReadLine(path string) string {
	content, err := os.ReadFile(path)
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(content))
}

// RealPath resolves the symlinks in as much of a path as exists.
func RealPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	return filepath.Join(RealPath(parent), filepath.Base(path))
}

// RemoveIfPresent is os.Remove, for which a missing file is no error.
func RemoveIfPresent(path string) error {
	err := os.Remove(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// IsDir reports whether a path leads to a directory. It follows symlinks.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// IsInside reports whether a path is dir or lies below it. It goes by the names alone.
func IsInside(path, dir string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

// Glob gives the paths under dir that match any of the patterns. Unlike filepath.Glob, it does not take dir for a pattern.
func Glob(dir string, patterns ...string) []string {
	var paths []string
	for _, pattern := range patterns {
		matches, _ := fs.Glob(os.DirFS(dir), pattern) // A malformed pattern matches nothing.
		for _, match := range matches {
			paths = append(paths, filepath.Join(dir, match))
		}
	}
	return paths
}
