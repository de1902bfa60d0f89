package role

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"github.com/parley/parley/internal/config"
	"github.com/parley/parley/internal/fault"
)

// place is a folder or a file in one, and the harness that it belongs to.
type place struct{ path, harness string }

// folders lists the places of one kind, the project's before the user's, or else
// only the one that is named.
func folders(kind, workspace, only string) ([]place, error) {
	if only != "" {
		if info, err := os.Stat(only); err != nil || !info.IsDir() {
			return nil, fault.New(fault.NotFound, "%s is not a directory", only)
		}
		return []place{{path: only}}, nil
	}
	var all []place
	for _, root := range slices.Compact([]string{workspace, config.Home()}) {
		all = append(all, place{path: filepath.Join(root, ".agents", kind)})
		for _, name := range []string{"claude", "codex", "gemini"} {
			all = append(all, place{filepath.Join(root, "."+name, kind), name})
		}
	}
	return all, nil
}

// Unreadable is a file that could not be read, and why.
type Unreadable struct {
	Path string
	Err  error
}

func (u Unreadable) Error() string { return u.Path + " is left out: " + u.Err.Error() }

// find lists the files under the folders whose names are wanted, nearest first.
func find(folders []place, wanted func(name string) bool) (files []place, unreadable []Unreadable) {
	var visit func(in place, depth int)
	visit = func(in place, depth int) {
		entries, err := os.ReadDir(in.path)
		if err != nil && (depth > 0 || !errors.Is(err, fs.ErrNotExist)) {
			unreadable = append(unreadable, Unreadable{in.path, errors.Unwrap(err)})
		}
		var below []place
		for _, entry := range entries {
			found, isDir := place{filepath.Join(in.path, entry.Name()), in.harness}, entry.IsDir()
			if entry.Type() == fs.ModeSymlink {
				info, err := os.Stat(found.path)
				isDir = err == nil && info.IsDir()
			}
			if isDir && depth < 3 && entry.Name()[0] != '.' {
				below = append(below, found)
			} else if !isDir && wanted(entry.Name()) {
				files = append(files, found)
			}
		}
		for _, dir := range below {
			visit(dir, depth+1)
		}
	}
	for _, in := range folders {
		visit(in, 0)
	}
	return files, unreadable
}

// gather reads the files of a kind, and gives them by name. Of two with one name, the
// first found counts, even if it cannot be read: the other may allow more.
func gather[T any](kind, workspace, only string, wanted func(string) bool, read func(path, harness string) (T, string, error)) ([]T, []Unreadable, error) {
	places, err := folders(kind, workspace, only)
	files, unreadable := find(places, wanted)
	type result struct {
		value T
		name  string
		err   error
	}
	results := make([]result, len(files))
	var readers sync.WaitGroup
	for first := range runtime.NumCPU() {
		readers.Go(func() {
			for i := first; i < len(files); i += runtime.NumCPU() {
				results[i].value, results[i].name, results[i].err = read(files[i].path, files[i].harness)
			}
		})
	}
	readers.Wait()
	for i, r := range results {
		if r.err != nil {
			unreadable = append(unreadable, Unreadable{files[i].path, r.err})
		}
	}
	slices.SortStableFunc(results, func(a, b result) int { return cmp.Compare(a.name, b.name) })
	values := []T{}
	for _, r := range slices.CompactFunc(results, func(a, b result) bool { return a.name == b.name }) {
		if r.err == nil {
			values = append(values, r.value)
		}
	}
	return values, unreadable, err
}
