package proc

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	mathrand "math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/parley/parley/internal/sys/config"
)

// place is where a pid means something. A part that could not be read is empty.
type place struct {
	machine   string
	boot      string
	namespace string // the PID namespace, which a container or sandbox has of its own
}

var here = sync.OnceValue(func() place {
	boot, namespace := kernel()
	return place{machine: machineID(), boot: boot, namespace: namespace}
})

// Place names this machine and PID namespace, in characters that suit a file name. Two
// processes with the same Place can see each other.
func Place() string {
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(here().machine+" "+here().namespace)))
}

// MachineID is this machine's random id, or empty if it could be neither read nor made.
func MachineID() string { return here().machine }

// HasMachineID reports whether this machine's id could be read or made.
func HasMachineID() bool { return here().machine != "" }

// Hostname is this machine's name. It is for display: a laptop's changes with its network.
func Hostname() string {
	name, _ := os.Hostname() // uname does not fail
	return name
}

func (p place) isThisMachine() bool {
	sameBoot := p.boot != "" && p.boot == here().boot
	sameMachine := p.machine != "" && p.machine == here().machine
	// An ID that was stored in format 1 has a hostname in place of a machine id.
	sameHostname := p.machine == Hostname()
	return sameBoot || sameMachine || sameHostname
}

func (p place) isEarlierBoot() bool {
	return p.boot != "" && here().boot != "" && p.boot != here().boot
}

// sharesPIDs reports whether a pid means the same process in both places.
func (p place) sharesPIDs(other place) bool {
	if p.namespace != other.namespace {
		return false
	}
	if p.boot != "" && other.boot != "" {
		return p.boot == other.boot
	}
	return p.machine != "" && p.machine == other.machine
}

// machineID is the random id in the data directory, or empty if there can be none. The
// system's own id is mixed in, so that machines which share a home directory differ.
func machineID() string {
	file := machineFile()
	if file == nil {
		return ""
	}
	random, err := io.ReadAll(io.LimitReader(file, 128))
	if err != nil || len(random) == 0 {
		return ""
	}
	system, _ := os.ReadFile("/etc/machine-id") // macOS and many containers have none.
	return fmt.Sprintf("%.8x", sha256.Sum256(append(random, system...)))
}

// machineFile holds the random id, and is the file on which processes take their locks.
// It is opened once and never closed, since closing any descriptor of a file releases
// the process's locks on it. It is nil if it can be neither read nor made.
var machineFile = sync.OnceValue(func() *os.File {
	path := config.MachineIDFile()
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		_ = createMachineFile(path) // Another process may have got there first.
		removeMachineDrafts(path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	return file
})

// removeMachineDrafts deletes what a process left if it was killed in createMachineFile. The
// caller has just made the machine file, so no live process has a use for its draft either.
func removeMachineDrafts(path string) {
	dir := filepath.Dir(path)
	entries, _ := os.ReadDir(dir) // A leftover does no harm, and a sandbox may forbid this.
	for _, entry := range entries {
		id, hasPrefix := strings.CutPrefix(entry.Name(), filepath.Base(path)+".")
		if hasPrefix && isRandomText(id) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// isRandomText reports whether rand.Text could have made s. A user's machine-id.bak is no draft.
func isRandomText(s string) bool {
	const (
		minLength = 26
		alphabet  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
	)
	return len(s) >= minLength && strings.Trim(s, alphabet) == ""
}

// createMachineFile links a finished file into place, so that it is never seen half written.
func createMachineFile(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	id := rand.Text()
	draft := path + "." + id
	defer os.Remove(draft)
	if err := os.WriteFile(draft, []byte(id+"\n"), 0o600); err != nil {
		return err
	}
	return os.Link(draft, path)
}

// takeLock locks one byte of the machine file, at a random offset, until this process
// ends. It gives that offset, or zero if it could not. A read lock needs no write access,
// so it works in a sandbox too.
func takeLock() int64 {
	file := machineFile()
	if file == nil {
		return 0
	}
	lock := syscall.Flock_t{Type: syscall.F_RDLCK, Start: 1 + mathrand.Int64N(1<<62), Len: 1}
	if err := syscall.FcntlFlock(file.Fd(), syscall.F_SETLK, &lock); err != nil {
		return 0
	}
	return lock.Start
}

// lockLiveness says whether another process holds the lock at an offset.
func lockLiveness(offset int64) Liveness {
	file := machineFile()
	if file == nil {
		return Unknown
	}
	lock := syscall.Flock_t{Type: syscall.F_WRLCK, Start: offset, Len: 1}
	if err := syscall.FcntlFlock(file.Fd(), syscall.F_GETLK, &lock); err != nil {
		return Unknown
	}
	if lock.Type == syscall.F_UNLCK {
		return Gone
	}
	return Running
}
