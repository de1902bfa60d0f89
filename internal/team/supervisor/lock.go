package supervisor

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/text"
)

const (
	// handoverTime is how long a new supervisor waits for one that is just leaving.
	handoverTime = 2 * time.Second
	lockRetry    = 10 * time.Millisecond
)

// lockFile makes one process the supervisor of a hub. Containers that share a home directory
// cannot see each other's processes, so each has its own.
//
// The holder writes a record of itself into the file, and empties it when it has nothing
// left to watch. So a record with no process behind it means that the supervisor died.
type lockFile string

func lockFileFor(h *hub.Hub) lockFile {
	return lockFile(filepath.Join(lockDir(h), proc.Place()+".lock"))
}

func lockDir(h *hub.Hub) string { return filepath.Join(config.DataDir(), "supervisors", h.Key()) }

// record is what the lock's holder says of itself.
type record struct {
	Process proc.ID `json:"process"`
	// Installed is when its binary was put in place, in Unix nanoseconds.
	Installed int64 `json:"installed"`
	// Path is its PATH, and HasTmux whether that leads to tmux.
	Path    string `json:"path"`
	HasTmux bool   `json:"has_tmux"`
}

// installed is record.Installed for this binary. It is the file's change time, because some
// package managers give every file the same modification time.
var installed = sync.OnceValue(func() int64 {
	path, err := os.Executable()
	if err != nil {
		return 0
	}
	var stat unix.Stat_t
	if err := unix.Stat(path, &stat); err != nil {
		return 0
	}
	return stat.Ctim.Nano()
})

// read gives the zero record if there is none.
func (f lockFile) read() record {
	var r record
	content, _ := os.ReadFile(string(f))
	_ = json.Unmarshal(content, &r)
	return r
}

func (r record) isRunning() bool { return r.Process.Liveness() == proc.Running }

// isFit reports whether the holder is doing the job, and this process could do it no better.
func (r record) isFit() bool {
	if !r.isRunning() {
		return false
	}
	process, _ := proc.Find(r.Process.PID())
	lacksTmux := !r.HasTmux && hasTmux()
	return !process.Stopped && r.Installed >= installed() && !lacksTmux
}

func hasTmux() bool {
	_, err := exec.LookPath("tmux")
	return err == nil
}

// create makes sure that the file exists, and that this process could write to it.
func (f lockFile) create() error {
	if err := os.MkdirAll(filepath.Dir(string(f)), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(string(f), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

// heldLock is the lock, held by this process.
type heldLock struct {
	file  lockFile
	flock *flock.Flock
	// opened is the file that was locked, which may since have been replaced.
	opened os.FileInfo
}

// acquire makes this process the supervisor. It gives nil if another process is that.
func (f lockFile) acquire(ctx context.Context) (*heldLock, error) {
	for deadline := time.Now().Add(handoverTime); time.Now().Before(deadline) && ctx.Err() == nil; sleep(ctx, lockRetry) {
		holder := f.read()
		if holder.isFit() {
			return nil, nil
		}
		if holder.isRunning() {
			// It is not fit. A new file takes the lock from it, and it leaves
			// when it notices that.
			_ = os.Remove(string(f))
		}
		if held, err := f.tryLock(); held != nil || err != nil {
			return held, err
		}
	}
	return nil, nil
}

func (f lockFile) tryLock() (*heldLock, error) {
	if err := f.create(); err != nil {
		return nil, err
	}
	lock := flock.New(string(f))
	if locked, err := lock.TryLock(); !locked {
		return nil, err
	}
	opened, err := lock.Stat()
	if err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	held := &heldLock{file: f, flock: lock, opened: opened}
	held.announce()
	return held, nil
}

// announce writes the record. If the disk is full there is none, and the cost is that
// commands start supervisors which find the lock held.
func (l *heldLock) announce() {
	if l.isLost() {
		return
	}
	self := record{Process: proc.Self(), Installed: installed(), Path: os.Getenv("PATH"), HasTmux: hasTmux()}
	_ = os.WriteFile(string(l.file), []byte(text.JSON(self)), 0o600)
}

// withdraw empties the record, so that whoever needs a supervisor from now on starts one.
func (l *heldLock) withdraw() {
	if !l.isLost() {
		_ = os.Truncate(string(l.file), 0)
	}
}

// isLost reports whether the file has been replaced or deleted.
func (l *heldLock) isLost() bool {
	current, err := os.Stat(string(l.file))
	return err != nil || !os.SameFile(current, l.opened)
}

func (l *heldLock) release() { _ = l.flock.Unlock() }
