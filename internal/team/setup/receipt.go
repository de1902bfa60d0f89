package setup

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/text"
)

// receipt lists what parley installed for one account of a harness, and so what a removal
// takes out. After an interrupted run it may list more than is present, but never less.
type receipt struct {
	harness.Plan
	Account harness.Account `json:"account,omitempty"`
	Home    string          `json:"home"` // the account's directory
	// Containers were created only to hold parley's entries.
	Containers []container `json:"made"`
	// Dirs are the directories that parley created.
	Dirs []string `json:"dirs"`
}

// container is a shared settings file, or a table or list in one.
type container struct {
	Path string   `json:"path"`
	At   []string `json:"at"` // empty for the file itself
	// Blank is the former content of a file that held nothing but white space.
	Blank *string `json:"blank,omitempty"`
}

func receiptDir() string { return filepath.Join(config.DataDir(), "installed") }

// receiptFiles lists a harness's receipts: NAME-ID.json, and NAME.json from a release that
// kept only one.
func receiptFiles(h harness.Harness) ([]string, error) {
	entries, err := os.ReadDir(receiptDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var files []string
	for _, entry := range entries {
		id, isJSON := strings.CutSuffix(entry.Name(), ".json")
		name, _, _ := strings.Cut(id, "-")
		if isJSON && name == h.Name {
			files = append(files, filepath.Join(receiptDir(), entry.Name()))
		}
	}
	return files, nil
}

func (r *receipt) encode() []byte { return []byte(text.JSON(r)) }

func (r *receipt) isEmpty() bool { return len(r.Files) == 0 && len(r.Entries) == 0 }

func (r *receipt) clone() receipt {
	copied := *r
	copied.Files = slices.Clone(r.Files)
	copied.Entries = slices.Clone(r.Entries)
	copied.Containers = slices.Clone(r.Containers)
	copied.Dirs = slices.Clone(r.Dirs)
	return copied
}

// union returns a receipt that lists everything in r and in other.
func (r *receipt) union(other receipt) receipt {
	both := r.clone()
	for _, f := range other.Files {
		both.addFile(f)
	}
	for _, entry := range other.Entries {
		both.addEntry(entry)
	}
	for _, created := range other.Containers {
		both.addContainer(created)
	}
	for _, dir := range other.Dirs {
		both.addDir(dir)
	}
	return both
}

// addFile lists a text that a file may hold. A path is listed once for each such text.
func (r *receipt) addFile(f harness.File) {
	if !slices.Contains(r.Files, f) {
		r.Files = append(r.Files, f)
	}
}

func hasPath(files []harness.File, path string) bool {
	return slices.ContainsFunc(files, func(f harness.File) bool { return f.Path == path })
}

func (r *receipt) addEntry(entry harness.Entry) {
	if !hasEntry(r.Entries, entry) {
		r.Entries = append(r.Entries, entry)
	}
}

func (r *receipt) addContainer(created container) {
	if !slices.ContainsFunc(r.Containers, created.isSame) {
		r.Containers = append(r.Containers, created)
	}
}

func (c container) isSame(other container) bool {
	return c.Path == other.Path && slices.Equal(c.At, other.At)
}

func (r *receipt) addDir(dir string) {
	if !slices.Contains(r.Dirs, dir) {
		r.Dirs = append(r.Dirs, dir)
	}
}

// addMissingDirs records the directories that writing a file will create.
func (r *receipt) addMissingDirs(f *file) {
	path := f.path
	if exists(path) { // The path may be a link to a place that does not exist yet.
		path = f.target
	}
	for dir := filepath.Dir(path); !exists(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		r.addDir(dir)
	}
}

// addMissingContainers records the containers that adding an entry will create.
func (r *receipt) addMissingContainers(settings settingsFile, entry harness.Entry) {
	f := settings.file
	if f.after == nil {
		r.addContainer(container{Path: f.path})
		r.addMissingDirs(f)
	} else if isBlank(f.after) {
		r.addContainer(container{Path: f.path, Blank: new(string(f.after))})
	}
	for depth := 1; depth <= len(entry.At); depth++ {
		if !settings.exists(entry.At[:depth]) {
			r.addContainer(container{Path: f.path, At: entry.At[:depth]})
		}
	}
}

func isBlank(content []byte) bool { return strings.TrimSpace(text.Lines(string(content))) == "" }
