package setup

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Action is what happens to a file.
type Action string

// The actions. A file that stays the same has none.
const (
	Create    Action = "create"
	Update    Action = "update"
	Delete    Action = "delete"
	unchanged Action = ""
)

// Change is one file that is, or would be, changed.
type Change struct {
	Action Action `json:"action"`
	Path   string `json:"path"`
}

// changeSet gathers every change in memory before any is made.
type changeSet struct {
	files []*file
	// emptiedDirs are removed after the files, if nothing else is in them.
	emptiedDirs []string
}

// file is one file's content before and after a run. Nil content means no file.
type file struct {
	path   string
	target string // path, with its links followed
	before []byte
	after  []byte
	// intent is what a receipt holds while the other files are being written.
	intent []byte
	// note tells the user what becomes of their edits to a file of parley's own.
	note string
	// parsed is a settings file as a document. It holds for as long as after equals parsedFrom.
	parsed     document
	parsedFrom []byte
}

// open returns the staged file at a path, and reads it on first use. Paths that lead to
// the same file get the same result, since accounts may share a file through a link.
func (c *changeSet) open(path string) (*file, error) {
	if i := slices.IndexFunc(c.files, func(f *file) bool { return f.path == path }); i >= 0 {
		return c.files[i], nil
	}
	target := followLinks(path)
	for _, f := range c.files {
		if f.target == target {
			return f, nil
		}
	}
	content, err := readIfPresent(path)
	if err != nil {
		return nil, err
	}
	f := &file{path: path, target: target, before: content, after: content}
	c.files = append(c.files, f)
	return f, nil
}

// list returns the changes to the harnesses' files.
func (c *changeSet) list() []Change {
	changes := []Change{}
	for _, f := range c.files {
		if f.action() != unchanged && !f.isReceipt() && !f.isCopy() {
			changes = append(changes, Change{Action: f.action(), Path: f.path})
		}
	}
	return changes
}

func (c *changeSet) isEmpty() bool {
	return !slices.ContainsFunc(c.files, func(f *file) bool { return f.action() != unchanged })
}

func (f *file) action() Action {
	switch {
	case sameContent(f.before, f.after):
		return unchanged
	case f.before == nil:
		return Create
	case f.after == nil:
		return Delete
	default:
		return Update
	}
}

func (f *file) isReceipt() bool { return filepath.Dir(f.path) == receiptDir() }

func (f *file) isCopy() bool { return filepath.Dir(f.path) == copyDir() }

// sameContent is bytes.Equal, except that an empty file differs from no file.
func sameContent(a, b []byte) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return bytes.Equal(a, b)
}

// readIfPresent returns nil for a file that does not exist.
func readIfPresent(path string) ([]byte, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return content, err
}
