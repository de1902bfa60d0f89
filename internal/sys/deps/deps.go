// Package deps recognises the directories that a tool can make again: installed dependencies
// and caches. A name alone is not enough where people also use it for their own files.
// The table is in tools.go.
package deps

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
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
	if t.evidence != nil && len(find(dir, t.evidence)) == 0 {
		return false
	}
	return t.beside == nil || len(find(filepath.Dir(dir), t.beside)) > 0
}

// find gives the files that the patterns match, from dir.
func find(dir string, patterns []string) []string {
	var found []string
	for _, pattern := range patterns {
		matches, _ := fs.Glob(os.DirFS(dir), pattern) // The patterns are well formed.
		for _, match := range matches {
			found = append(found, filepath.Join(dir, match))
		}
	}
	return found
}

// Layout tells a tool's own files, in one of its directories, from those that someone added
// or edited there.
type Layout struct {
	// Own are the patterns for the tool's entries at the top. With none, all are the tool's.
	Own []string `json:"own,omitempty"`
	// Installed is when a package manager last finished there, if it records that.
	Installed time.Time `json:"installed,omitzero"`
}

// LayoutOf describes a directory that KindOf recognises.
func LayoutOf(dir string) (layout Layout, recognised bool) {
	t := toolOf(dir)
	layout.Own = t.own
	for _, receipt := range find(dir, t.receipts) {
		info, err := os.Lstat(receipt)
		if err == nil && info.ModTime().After(layout.Installed) {
			layout.Installed = info.ModTime()
		}
	}
	return layout, t.kind != Unrecognised
}

// IsRebuildable reports whether the tool made the file at this path from its directory.
func (l Layout) IsRebuildable(file string, modified time.Time) bool {
	dirs := strings.Split(file, "/")
	dirs = dirs[:len(dirs)-1]
	top := file
	if len(dirs) > 0 {
		top = dirs[0] + "/"
	}
	isOwn := slices.ContainsFunc(l.Own, func(pattern string) bool {
		matches, _ := path.Match(pattern, top) // A malformed pattern matches nothing.
		return matches
	})
	if l.Own != nil && !isOwn {
		return false
	}
	isAsInstalled := l.Installed.IsZero() || !modified.After(l.Installed)
	return isAsInstalled || slices.ContainsFunc(dirs, func(dir string) bool { return slices.Contains(innerCaches, dir) })
}
