package gate

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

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
func sweep(ctx context.Context, root string, usual fs.FileMode, tracked map[string]pathKind, provisions []provision) ([]string, error) {
	var kept []string
	provided := map[string]bool{}
	holdsProvision := map[string]bool{}
	for _, p := range provisions {
		provided[p.to] = true
		kept = append(kept, p.to)
		for dir := filepath.Dir(p.to); len(dir) > len(root); dir = filepath.Dir(dir) {
			holdsProvision[dir] = true
		}
	}
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		relative, _ := within(root, path)
		kind := tracked[relative]
		isWantedDir := entry.IsDir() && (kind == kindDir || holdsProvision[path])
		isWantedFile := !entry.IsDir() && kind == kindFile
		if isWantedDir || isWantedFile {
			return resetMode(path, usual)
		}
		switch {
		case provided[path]:
		case kind == kindNothing && isBuildCache(path):
			kept = append(kept, path)
		case kind == kindNothing && isCargoTarget(path):
			kept = append(kept, path)
			err = removeProducts(ctx, path)
		default:
			err = git.RemoveTree(ctx, path)
		}
		return skipContents(entry, err)
	})
	return kept, err
}

// resetMode undoes a command's chmod, which git does not see. A file is removed, for git to write again.
func resetMode(path string, usual fs.FileMode) error {
	const executable = 0o111
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	mode := info.Mode().Perm()
	if info.IsDir() && mode != usual {
		return os.Chmod(path, usual)
	}
	if info.Mode().IsRegular() && mode != usual && mode != usual&^executable {
		return os.Remove(path)
	}
	return nil
}

// cargoInfo is the file that Cargo keeps at the top of its target directory.
const cargoInfo = ".rustc_info.json"

func isCargoTarget(path string) bool {
	return deps.KindOf(path) == deps.Cache && files.Exists(filepath.Join(path, cargoInfo))
}

// removeProducts takes from Cargo's directory all that a command could use without building it.
// What stays is in PROFILE/ or TARGET/PROFILE/, and Cargo checks it against its sources.
func removeProducts(ctx context.Context, target string) error {
	kept := map[string]bool{"CACHEDIR.TAG": true, cargoInfo: true}
	holdsKept := map[string]bool{".": true}
	for _, pattern := range []string{"*/.fingerprint", "*/*/.fingerprint"} {
		marks, _ := fs.Glob(os.DirFS(target), pattern) // The pattern is well-formed.
		for _, mark := range marks {
			profile := filepath.Dir(mark)
			holdsKept[profile] = true
			holdsKept[filepath.Dir(profile)] = true
			for _, name := range []string{".fingerprint", "build", "deps", "incremental"} {
				kept[filepath.Join(profile, name)] = true
			}
		}
	}
	return filepath.WalkDir(target, func(path string, entry fs.DirEntry, err error) error {
		relative, _ := within(target, path)
		if err != nil || entry.IsDir() && holdsKept[relative] {
			return err
		}
		if !kept[relative] {
			err = git.RemoveTree(ctx, path)
		}
		return skipContents(entry, err)
	})
}

// skipContents ends a walk's visit to an entry, and does not go inside it.
func skipContents(entry fs.DirEntry, err error) error {
	if err == nil && entry.IsDir() {
		return fs.SkipDir
	}
	return err
}

// isBuildCache recognises a cache whose tool checks each entry against its source. Other output,
// such as Maven's classes, can stand in for a source that the commit lacks. Python's misses an
// edit that keeps a file's size and second, and pytest's chooses which tests run.
func isBuildCache(path string) bool {
	names := []string{".gradle", ".mypy_cache", ".parcel-cache", ".ruff_cache", ".turbo", ".zig-cache"}
	return slices.Contains(names, filepath.Base(path)) && deps.KindOf(path) == deps.Cache
}
