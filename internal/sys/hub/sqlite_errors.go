package hub

import (
	"errors"
	"io/fs"
	"strings"
	"syscall"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/parley/parley/internal/fault"
)

// sqliteCode gives the primary result code of a SQLite error, and 0 for any other error.
func sqliteCode(err error) int {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return 0
	}
	const primaryCodeMask = 0xff
	return failure.Code() & primaryCodeMask
}

// explain gives an error of SQLite, or of the hub's files, a cause and a hint.
func (e *sqliteEngine) explain(err error) error {
	if _, explained := errors.AsType[*fault.Error](err); explained {
		return err
	}
	code := sqliteCode(err)
	_, isFileError := errors.AsType[*fs.PathError](err)
	// SQLite reports a full disk as one of these when it cannot create or grow a side file.
	mayBeFull := code == sqlite3.SQLITE_IOERR || code == sqlite3.SQLITE_CANTOPEN
	switch {
	case code == sqlite3.SQLITE_CORRUPT, code == sqlite3.SQLITE_NOTADB, strings.Contains(err.Error(), "no such table"):
		return e.damagedError(err)
	case code == sqlite3.SQLITE_BUSY:
		return busyError(e.dir)
	case code == sqlite3.SQLITE_FULL, errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT), mayBeFull && e.isDiskFull():
		return diskFullError(e.dir)
	case code == sqlite3.SQLITE_IOERR:
		return fault.New(fault.Failed, "cannot read or write the hub at %s: %w", e.dir, err).
			WithHint("see whether its disk is full or failing, then run: parley hub check")
	case code == sqlite3.SQLITE_READONLY, code == sqlite3.SQLITE_CANTOPEN, isFileError:
		return fault.New(fault.Failed, "cannot write the hub at %s: %w", e.dir, err).
			WithHint("check that the hub is a directory that you can write; for a sandboxed agent, a person runs: parley init")
	}
	return err
}

func (e *sqliteEngine) isDiskFull() bool {
	var volume syscall.Statfs_t
	if err := syscall.Statfs(e.dir, &volume); err != nil {
		return false
	}
	outOfBlocks := volume.Blocks > 0 && volume.Bavail == 0
	outOfInodes := volume.Files > 0 && volume.Ffree == 0
	return outOfBlocks || outOfInodes
}

func (e *sqliteEngine) damagedError(cause error) error {
	return fault.New(fault.Failed, "the hub at %s is damaged: %w", e.dir, cause).
		WithHint("a person should restore that directory from a backup, or move it aside to start an empty hub")
}

func (*sqliteEngine) violated(err error) bool { return sqliteCode(err) == sqlite3.SQLITE_CONSTRAINT }
