package gate

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/parley/parley/internal/sys/deps"
	"github.com/parley/parley/internal/sys/files"
	"github.com/parley/parley/internal/sys/git"
)

// pythonCache is the directory in which Python keeps compiled modules.
const pythonCache = "__pycache__"

// pathKind is what belongs at a path of the checkout.
type pathKind int

const (
	kindNothing pathKind = iota
	kindFile
	kindDir
)

// trackedPaths says what the commit has at each path from the checkout's root.
func trackedPaths(repositories []*repository) map[string]pathKind {
	kinds := map[string]pathKind{".": kindDir}
	for _, r := range repositories {
		for _, e := range r.entries {
			path := filepath.Join(r.path, e.path)
			kinds[path] = kindFile
			if e.mode == modeSubmodule {
				kinds[path] = kindDir
			}
			for dir := filepath.Dir(path); kinds[dir] == kindNothing; dir = filepath.Dir(dir) {
				kinds[dir] = kindDir
			}
		}
	}
	return kinds
}

// sweep removes from the checkout all but the tracked files, what is provided, and build caches.
// The git directories go too, with whatever a command did to them. It returns the untracked
// paths that stay, and those that are about to be provided.
func sweep(ctx context.Context, root string, tracked map[string]pathKind, provisions []provision) (kept []string, err error) {
	provided := map[string]bool{}
	holdsProvision := map[string]bool{}
	for _, p := range provisions {
		provided[p.to] = true
		kept = append(kept, p.to)
		for dir := filepath.Dir(p.to); len(dir) > len(root); dir = filepath.Dir(dir) {
			holdsProvision[dir] = true
		}
	}
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		relative, _ := within(root, path)
		kind := tracked[relative]
		if entry.IsDir() && (kind == kindDir || holdsProvision[path]) {
			return nil
		}
		if !entry.IsDir() && kind == kindFile {
			return nil
		}
		switch {
		case provided[path]:
		case kind == kindNothing && isBuildCache(path):
			kept = append(kept, path)
			err = removeProducts(path)
		default:
			err = git.RemoveTree(ctx, path)
		}
		if err == nil && entry.IsDir() {
			return fs.SkipDir
		}
		return err
	})
	return kept, err
}

// removeProducts takes from a cache what a command could use without building it. Cargo links
// those files again from what is kept.
func removeProducts(path string) error {
	for _, pattern := range []string{"debug/*", "release/*", "*/debug/*", "*/release/*", "*/examples/*"} {
		products, _ := fs.Glob(os.DirFS(path), pattern) // The pattern is well-formed.
		for _, product := range products {
			product = filepath.Join(path, product)
			info, err := os.Lstat(product)
			if err != nil || info.IsDir() || files.RealPath(filepath.Dir(product)) != filepath.Dir(product) {
				continue
			}
			if err := os.Remove(product); err != nil {
				return err
			}
		}
	}
	return nil
}

// isBuildCache recognises a cache whose tool checks each entry against its source. Other output,
// such as Maven's classes, can stand in for a source that the commit lacks. Python's misses an
// edit that keeps a file's size and second, and pytest's chooses which tests run.
func isBuildCache(path string) bool {
	if deps.KindOf(path) != deps.Cache {
		return false
	}
	switch filepath.Base(path) {
	case pythonCache, ".pytest_cache":
		return false
	case ".gradle", ".mypy_cache", ".parcel-cache", ".ruff_cache", ".turbo", ".zig-cache":
		return true
	}
	return files.Exists(filepath.Join(path, "CACHEDIR.TAG"))
}
