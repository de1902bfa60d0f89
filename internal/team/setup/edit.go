package setup

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/text"
)

// document is a shared settings file, in memory.
type document interface {
	exists(at []string) bool
	has(harness.Entry) bool
	// isFollowed reports whether an entry that is there has another item after it.
	isFollowed(harness.Entry) bool
	add(harness.Entry) error
	replace(old, with harness.Entry) error
	remove(harness.Entry) error
	removeIfEmpty(at []string) bool
	bytes() []byte
}

func dotted(at []string) string { return strings.Join(at, ".") }

// plain is a value as it is when read back from a file.
func plain(value any) (read any) {
	_ = json.Unmarshal([]byte(text.JSON(value)), &read)
	return read
}

// receipt is what has been installed for one account of a harness, and so what to take out.
type receipt struct {
	harness.Plan
	Account harness.Account `json:"account,omitempty"`
	Home    string          `json:"home"` // the account's directory
	// Made are the files, and the tables and lists in them, that were not there.
	Made []place  `json:"made"`
	Dirs []string `json:"dirs"`
}

type place struct {
	Path string   `json:"path"`
	At   []string `json:"at"`
	// Blank is what a file held that had nothing but white space.
	Blank *string `json:"blank,omitempty"`
}

// file is one file as it is and as it is to be. nil is absent.
type file struct {
	path     string
	target   string // path, with its links followed
	was, now []byte
	// intent is what a receipt holds while the other files are being written.
	intent []byte
}

// edits gathers every change before any is made.
type edits struct{ files []*file }

func (e *edits) open(path string) (*file, error) {
	// Two accounts may share a file through a link.
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		target = path
	}
	if i := slices.IndexFunc(e.files, func(f *file) bool { return f.target == target }); i >= 0 {
		return e.files[i], nil
	}
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	e.files = append(e.files, &file{path: path, target: target, was: data, now: data})
	return e.files[len(e.files)-1], nil
}

func (e *edits) set(path string, content []byte) error {
	f, err := e.open(path)
	if err == nil {
		f.now = content
	}
	return err
}

// setReceipt records a move from old to now. Until all of it is written, the files may
// hold parts of either, so the receipt lists both.
func (e *edits) setReceipt(path string, old, now receipt) error {
	f, err := e.open(path)
	if err != nil {
		return err
	}
	both := now
	both.Files = slices.Clone(now.Files)
	for _, had := range old.Files {
		if !slices.ContainsFunc(now.Files, func(has harness.File) bool { return has.Path == had.Path }) {
			both.Files = append(both.Files, had)
		}
	}
	both.Entries = slices.Clone(now.Entries)
	for _, had := range old.Entries {
		if !hasEntry(now.Entries, had) {
			both.Entries = append(both.Entries, had)
		}
	}
	f.intent = []byte(text.JSON(both))
	f.now = []byte(text.JSON(now))
	return nil
}

// change edits a shared file.
func (e *edits) change(path string, edit func(document, *file) (changed bool, err error)) error {
	f, err := e.open(path)
	if err != nil {
		return err
	}
	parse := parseJSON
	if filepath.Ext(path) == ".toml" {
		parse = parseTOML
	}
	d, err := parse(f.now)
	changed := false
	if err == nil {
		changed, err = edit(d, f)
	}
	if err != nil {
		return fault.New(fault.Usage, "%s: %s", path, strings.TrimPrefix(err.Error(), "hujson: ")).
			WithHint("correct that file, then run this again; nothing was written")
	}
	if changed {
		f.now = append([]byte{}, d.bytes()...)
	}
	return nil
}

func samePlace(a, b harness.Entry) bool { return a.Path == b.Path && slices.Equal(a.At, b.At) }

func sameEntry(a, b harness.Entry) bool {
	return samePlace(a, b) && text.JSON(a.Value) == text.JSON(b.Value)
}

func hasEntry(entries []harness.Entry, wanted harness.Entry) bool {
	return slices.ContainsFunc(entries, func(e harness.Entry) bool { return sameEntry(e, wanted) })
}

func placeholderOf(e harness.Entry) harness.Entry {
	e.Value = e.Placeholder
	return e
}

// namesParley reports whether an entry is parley's even with no receipt for it, as in
// settings that came from another machine.
func namesParley(e harness.Entry) bool { return strings.Contains(text.JSON(e.Value), "parley") }

// move plans the way from what is installed to what is wanted, which may be
// nothing. An entry that changes keeps its position.
func (e *edits) move(old receipt, want harness.Plan) (now receipt, err error) {
	now = receipt{Plan: harness.Plan{Files: want.Files, MCP: want.MCP}, Account: old.Account, Home: old.Home, Made: old.Made, Dirs: old.Dirs}
	for _, f := range old.Files {
		err = errors.Join(err, e.set(f.Path, nil))
	}
	for _, f := range want.Files {
		err = errors.Join(err, e.set(f.Path, []byte(f.Content)))
		now.noteDirs(f.Path)
	}
	stale := slices.DeleteFunc(slices.Clone(old.Entries), func(entry harness.Entry) bool { return hasEntry(want.Entries, entry) })
	for _, entry := range want.Entries {
		if err != nil {
			return now, err
		}
		err = e.change(entry.Path, func(d document, f *file) (bool, error) {
			i := slices.IndexFunc(stale, func(s harness.Entry) bool { return samePlace(s, entry) && d.has(s) })
			theirs := i < 0 && (d.has(entry) || entry.Member && d.exists(entry.At))
			_, bare := entry.Value.(string) // A rule or a path that was there may be the user's own.
			if !theirs || namesParley(entry) && !bare || hasEntry(old.Entries, entry) {
				now.Entries = append(now.Entries, entry)
			}
			switch {
			case theirs || d.has(entry):
				return false, nil
			case i >= 0:
				return true, d.replace(stale[i], entry)
			case entry.Placeholder != nil && d.has(placeholderOf(entry)):
				return true, d.replace(placeholderOf(entry), entry)
			}
			now.noteMade(d, f, entry)
			return true, d.add(entry)
		})
	}
	return now, errors.Join(err, e.clear(stale, &now))
}

func (r *receipt) noteDirs(path string) {
	for dir := filepath.Dir(path); !slices.Contains(r.Dirs, dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); err == nil {
			return
		}
		r.Dirs = append(r.Dirs, dir)
	}
}

func (r *receipt) noteMade(d document, f *file, entry harness.Entry) {
	if f.now == nil {
		r.Made = append(r.Made, place{Path: f.path})
		r.noteDirs(f.path)
	} else if strings.TrimSpace(text.Lines(string(f.now))) == "" {
		r.Made = append(r.Made, place{Path: f.path, Blank: new(string(f.now))})
	}
	for depth := 1; depth <= len(entry.At); depth++ {
		if !d.exists(entry.At[:depth]) {
			r.Made = append(r.Made, place{Path: f.path, At: entry.At[:depth]})
		}
	}
}

// clear removes entries, and then whatever was made only to hold them.
func (e *edits) clear(stale []harness.Entry, r *receipt) error {
	for _, entry := range slices.Backward(stale) {
		err := e.change(entry.Path, func(d document, _ *file) (bool, error) {
			if !d.has(entry) {
				return false, nil
			}
			if entry.Placeholder != nil && d.isFollowed(entry) {
				return true, d.replace(entry, placeholderOf(entry))
			}
			return true, d.remove(entry)
		})
		if err != nil {
			return err
		}
	}
	for i, made := range slices.Backward(r.Made) {
		if len(stale) == 0 {
			break
		}
		err := e.change(made.Path, func(d document, f *file) (bool, error) {
			if f.now == nil || !d.removeIfEmpty(made.At) {
				return false, nil
			}
			if r.Made = slices.Delete(r.Made, i, i+1); len(made.At) == 0 {
				if f.now = nil; made.Blank != nil {
					f.now = []byte(*made.Blank)
				}
			}
			return len(made.At) > 0, nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Change is one file that is, or would be, changed.
type Change struct {
	Action string `json:"action"` // create, update or delete
	Path   string `json:"path"`
}

func (f *file) action() string {
	switch {
	case f.was == nil && f.now != nil:
		return "create"
	case f.was != nil && f.now == nil:
		return "delete"
	case !bytes.Equal(f.was, f.now):
		return "update"
	}
	return ""
}

func (f *file) isReceipt() bool { return filepath.Dir(f.path) == receiptDir() }

// changes lists what would change in the harnesses' files.
func (e *edits) changes() []Change {
	changes := []Change{}
	for _, f := range e.files {
		if f.action() != "" && !f.isReceipt() {
			changes = append(changes, Change{f.action(), f.path})
		}
	}
	return changes
}

// write makes the changes. The receipts go first, with what is intended, and last, with
// what was done, so that a run that is cut short can be finished or removed.
func (e *edits) write() error {
	var intents, settings, receipts []*file
	for _, f := range e.files {
		switch {
		case f.action() == "":
		case f.isReceipt():
			if f.intent != nil {
				intents = append(intents, &file{path: f.path, now: f.intent})
			}
			receipts = append(receipts, f)
		default:
			settings = append(settings, f)
		}
	}
	for _, f := range slices.Concat(intents, settings, receipts) {
		if err := f.write(); err != nil {
			return fault.New(fault.Failed, "cannot write %s: %w", f.path, err).WithHint("mend that, and run this again to finish")
		}
	}
	return nil
}

// write replaces the file in one step, through a symlink and with its mode.
func (f *file) write() error {
	path := f.path
	for range 40 { // A link's target need not exist yet.
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil && !filepath.IsAbs(target) {
			target = filepath.Join(dir, target)
		}
		path = target
	}
	if f.now == nil {
		return os.Remove(path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, f.now, 0o600, renameio.WithExistingPermissions(), renameio.WithTempDir(filepath.Dir(path)))
}
