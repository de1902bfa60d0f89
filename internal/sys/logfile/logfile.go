// Package logfile is the log that the supervisor, the hooks and wake-ups write on this
// machine, one for each hub. It says what was tried and why, and never holds the text of a
// message, an order or a prompt.
package logfile

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/text"
)

// maxSize is the size in bytes at which the log is set aside. One earlier file is kept.
const maxSize = 1 << 20

// File is the path of a log.
type File string

// For gives the log of the hub with this key.
func For(hubKey string) File { return File(filepath.Join(config.DataDir(), "logs", hubKey+".log")) }

// Logger writes to the file. A record that cannot be written, as in a sandbox, is dropped.
func (f File) Logger() *slog.Logger { return slog.New(slog.NewTextHandler(f, nil)) }

// Unit is the attribute that says which unit a record is about.
func Unit(id fmt.Stringer, handle string) slog.Attr {
	return slog.Group("", slog.String("unit", handle), slog.String("id", id.String()))
}

func (f File) earlier() string { return string(f) + ".1" }

// Write appends one record. It opens the file each time, since any process may set it aside.
func (f File) Write(record []byte) (int, error) {
	file, err := f.open()
	if err != nil {
		return 0, err
	}
	defer file.Close()
	return file.Write(record)
}

// open opens the log for appending. If the log is full, it sets that aside and begins another.
func (f File) open() (*os.File, error) {
	info, err := os.Stat(string(f))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = os.MkdirAll(filepath.Dir(string(f)), 0o700)
	case err == nil && info.Size() >= maxSize:
		err = os.Rename(string(f), f.earlier())
	}
	if err != nil {
		return nil, err
	}
	return os.OpenFile(string(f), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
}

// Lines gives the records, the oldest first.
func (f File) Lines() ([]string, error) {
	var lines []string
	for _, path := range []string{f.earlier(), string(f)} {
		content, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for line := range strings.Lines(string(content)) {
			lines = append(lines, strings.TrimSuffix(line, "\n"))
		}
	}
	return lines, nil
}

// FilterByUnit picks the records that bear on the unit with this handle or id: those about it,
// under any handle that it has had, and those about no unit, as when the hub is out of reach.
// A handle stands for the last unit that had it. found is false if no record names it.
func FilterByUnit(lines []string, name string) (picked []string, found bool) {
	var wanted string
	for _, line := range lines {
		if handle, id := unitOf(line); id == name || text.Fold(handle) == text.Fold(name) {
			wanted = id
		}
	}
	for _, line := range lines {
		if _, id := unitOf(line); id == "" || id == wanted {
			picked = append(picked, line)
		}
	}
	return picked, wanted != ""
}

// unitOf reads what Unit has put in a record. Neither part ever holds a space.
func unitOf(line string) (handle, id string) {
	_, rest, _ := strings.Cut(line, " unit=")
	handle, rest, _ = strings.Cut(rest, " ")
	rest, hasID := strings.CutPrefix(rest, "id=")
	if !hasID {
		return "", ""
	}
	id, _, _ = strings.Cut(rest, " ")
	return handle, id
}
