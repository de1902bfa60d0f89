// Package deps recognises the directories that a tool can make again: installed dependencies
// and caches. A name alone is not enough where people also use it for their own files.
// The table is in tools.go, and layout.go tells which files in such a directory are the tool's own.
package deps

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/files"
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
func KindOf(dir string) Kind { return toolOf(dir).kind }

func toolOf(dir string) tool {
	info, err := os.Lstat(dir)
	if err != nil || !info.IsDir() {
		return tool{}
	}
	for _, t := range tools {
		if t.made(dir) {
			return t
		}
	}
	return tool{}
}

func (t tool) made(dir string) bool {
	hasName := func(name string) bool { return strings.HasSuffix("/"+dir, "/"+name) }
	if t.names != nil && !slices.ContainsFunc(t.names, hasName) {
		return false
	}
	if t.evidence != nil && len(files.Glob(dir, t.evidence...)) == 0 {
		return false
	}
	return t.beside == nil || len(files.Glob(filepath.Dir(dir), t.beside...)) > 0
}
