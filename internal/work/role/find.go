package role

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"
)

// place is a folder or a file in one, and the harness that it belongs to.
type place struct{ path, harness string }

// harnessesWithFolders keep roles and skills in .NAME.
var harnessesWithFolders = []string{"claude", "codex", "gemini"}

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
		for _, name := range harnessesWithFolders {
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

const (
	// maxFolders bounds a search that a link has led into some large tree.
	maxFolders = 20000
	// maxSkippedShown is how many skipped folders a search that finds nothing names.
	maxSkippedShown = 5
)

var errSkipped = errors.New("hidden folders and node_modules are searched only when given as --dir")

// search finds the files whose names are wanted.
type search struct {
	wanted func(name string) bool
	// seen has the real path of each folder read, so that links cannot make a loop.
	seen       map[string]bool
	files      []place
	skipped    []string
	unreadable []Unreadable
}

// find lists the files under the folders whose names are wanted, at any depth and
// nearest first.
func find(folders []place, wanted func(name string) bool) ([]place, []Unreadable) {
	s := search{wanted: wanted, seen: map[string]bool{}}
	for _, root := range folders {
		s.walk(root)
	}
	if len(s.files) == 0 {
		for _, path := range s.skipped[:min(len(s.skipped), maxSkippedShown)] {
			s.unreadable = append(s.unreadable, Unreadable{path, errSkipped})
		}
	}
	return s.files, s.unreadable
}

func (s *search) walk(root place) {
	if _, err := os.Stat(root.path); errors.Is(err, fs.ErrNotExist) {
		return
	}
	queue := []place{root}
	for next := 0; next < len(queue); next++ {
		if next == maxFolders {
			err := fmt.Errorf("the search of %s stopped there, after %d folders", root.path, maxFolders)
			s.unreadable = append(s.unreadable, Unreadable{queue[next].path, err})
			return
		}
		below, err := s.read(queue[next])
		if err != nil {
			s.unreadable = append(s.unreadable, Unreadable{queue[next].path, withoutPath(err)})
		}
		queue = append(queue, below...)
	}
}

// read takes the wanted files of one folder, and gives the folders in it.
func (s *search) read(folder place) ([]place, error) {
	resolved, err := filepath.EvalSymlinks(folder.path)
	if err != nil {
		return nil, err
	}
	if s.seen[resolved] {
		return nil, nil
	}
	s.seen[resolved] = true
	entries, err := os.ReadDir(folder.path)
	var below []place
	for _, entry := range entries {
		found := place{filepath.Join(folder.path, entry.Name()), folder.harness}
		isDir := entry.IsDir()
		if entry.Type() == fs.ModeSymlink {
			info, statErr := os.Stat(found.path)
			isDir = statErr == nil && info.IsDir()
		}
		switch {
		case isDir && isSearched(entry.Name()):
			below = append(below, found)
		case isDir && entry.Name() != ".git":
			s.skipped = append(s.skipped, found.path)
		case !isDir && s.wanted(entry.Name()):
			s.files = append(s.files, found)
		}
	}
	return below, err
}

// isSearched reports whether a folder of this name may hold the user's own files.
func isSearched(name string) bool {
	owner, isHidden := strings.CutPrefix(name, ".")
	if isHidden {
		return owner == "agents" || slices.Contains(harnessesWithFolders, owner)
	}
	return name != "node_modules"
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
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
