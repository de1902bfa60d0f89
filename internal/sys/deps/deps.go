// Package deps recognises the directories that a tool can make again: installed dependencies
// and caches. A name alone is not enough where people also use it for their own files.
package deps

import (
	"os"
	"path/filepath"
	"slices"
)

// Kind says what a directory holds.
type Kind int

const (
	// Unrecognised is any directory that may hold someone's own files.
	Unrecognised Kind = iota
	// Dependencies are what a package manager has installed.
	Dependencies
	// Cache is what a tool has worked out from other files.
	Cache
)

// KindOf recognises a directory that git ignores. It follows no symlink at dir.
func KindOf(dir string) Kind {
	info, err := os.Lstat(dir)
	if err != nil || !info.IsDir() {
		return Unrecognised
	}
	name := filepath.Base(dir)
	switch {
	case name == "node_modules", holds(dir, "pyvenv.cfg"):
		return Dependencies
	case slices.Contains([]string{"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"}, name), holds(dir, "CACHEDIR.TAG"):
		return Cache
	}
	return Unrecognised
}

func holds(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}
