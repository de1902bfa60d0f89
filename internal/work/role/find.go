package role

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/files"
)

const (
	// maxFolders bounds a search that a link has led into some large tree.
	maxFolders = 20000
	// maxSkippedShown is how many skipped folders a search that finds nothing names.
	maxSkippedShown = 5
)

var errSkipped = errors.New("hidden folders and node_modules are searched only when given as --dir")

// harnessesWithFolders keep roles and skills in .NAME.
var harnessesWithFolders = []string{"claude", "codex", "gemini"}

// location is a folder or a file, and the harness that reads it, if any.
type location struct {
	path    string
	harness string
}

// searchRoots lists the folders named subdir ("agents" or "skills"), the project's before the
// user's. If onlyDir is set, it is the only root.
func searchRoots(subdir, workspace, onlyDir string) ([]location, error) {
	if onlyDir != "" {
		if !files.IsDir(onlyDir) {
			return nil, fault.New(fault.NotFound, "%s is not a directory", onlyDir)
		}
		return []location{{path: onlyDir}}, nil
	}
	var roots []location
	for _, base := range slices.Compact([]string{workspace, config.Home()}) {
		roots = append(roots, location{path: filepath.Join(base, ".agents", subdir)})
		for _, name := range harnessesWithFolders {
			roots = append(roots, location{path: filepath.Join(base, "."+name, subdir), harness: name})
		}
	}
	return roots, nil
}

// find lists the files under the roots whose names are wanted, at any depth and nearest first.
func find(roots []location, isWanted func(name string) bool) ([]location, []Unreadable) {
	s := search{isWanted: isWanted, seen: map[string]bool{}}
	for _, root := range roots {
		s.walk(root)
	}
	if len(s.files) == 0 {
		shown := min(len(s.skipped), maxSkippedShown)
		for _, path := range s.skipped[:shown] {
			s.addUnreadable(path, errSkipped)
		}
	}
	return s.files, s.unreadable
}

// search holds what find has found so far.
type search struct {
	isWanted func(name string) bool
	// seen has the real path of each folder read, so that links cannot make a loop.
	seen       map[string]bool
	files      []location
	skipped    []string
	unreadable []Unreadable
}

// folder is a folder that is waiting to be read.
type folder struct {
	location
	// realPath is the path with every link resolved. Resolving takes a system call for each
	// part of a path, so a folder that is not itself a link extends its parent's.
	realPath string
}

// walk searches one root, breadth first. A root need not exist.
func (s *search) walk(root location) {
	realPath, err := filepath.EvalSymlinks(root.path)
	if errors.Is(err, fs.ErrNotExist) {
		return
	}
	if err != nil {
		s.addUnreadable(root.path, err)
		return
	}
	queue := []folder{{location: root, realPath: realPath}}
	for next := 0; next < len(queue); next++ {
		if next == maxFolders {
			s.addUnreadable(queue[next].path, fmt.Errorf("the search of %s stopped there, after %d folders", root.path, maxFolders))
			return
		}
		subfolders := s.readFolder(queue[next])
		queue = append(queue, subfolders...)
	}
}

// readFolder records the wanted files of one folder, and returns its subfolders.
func (s *search) readFolder(parent folder) []folder {
	if s.seen[parent.realPath] {
		return nil
	}
	s.seen[parent.realPath] = true
	entries, err := os.ReadDir(parent.path)
	if err != nil {
		s.addUnreadable(parent.path, err) // The entries from before the error still count.
	}
	var subfolders []folder
	for _, entry := range entries {
		name := entry.Name()
		found := location{path: filepath.Join(parent.path, name), harness: parent.harness}
		isLinkToFolder := entry.Type() == fs.ModeSymlink && files.IsDir(found.path)
		if !entry.IsDir() && !isLinkToFolder {
			if s.isWanted(name) {
				s.files = append(s.files, found)
			}
			continue
		}
		if !isSearched(name) {
			if name != ".git" {
				s.skipped = append(s.skipped, found.path)
			}
			continue
		}
		realPath, err := parent.realPathOf(entry)
		if err != nil {
			s.addUnreadable(found.path, err)
			continue
		}
		subfolders = append(subfolders, folder{location: found, realPath: realPath})
	}
	return subfolders
}

func (f folder) realPathOf(entry fs.DirEntry) (string, error) {
	path := filepath.Join(f.realPath, entry.Name())
	if entry.Type() == fs.ModeSymlink {
		return filepath.EvalSymlinks(path)
	}
	return path, nil
}

func (s *search) addUnreadable(path string, err error) {
	s.unreadable = append(s.unreadable, Unreadable{Path: path, Err: withoutPath(err)})
}

// isSearched reports whether a folder of this name may hold the user's own files.
func isSearched(name string) bool {
	owner, isHidden := strings.CutPrefix(name, ".")
	if isHidden {
		return owner == "agents" || slices.Contains(harnessesWithFolders, owner)
	}
	return name != "node_modules"
}
