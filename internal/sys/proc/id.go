package proc

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// ID names a process, on any machine, in a way that is never reused. The empty ID names
// no process. Compare two with Same.
//
// It is stored as "PID START BOOT NAMESPACE MACHINE", followed by a lock's offset if the
// process holds one.
type ID string

// Liveness is the answer to "is that process still running?".
type Liveness int

const (
	// Unknown means that nothing here proves either answer: the process is on another
	// machine, or in another container or sandbox. It is never treated as Gone.
	Unknown Liveness = iota
	// Running means that the process was seen, or that it holds its lock.
	Running
	// Gone means that the process has certainly ended.
	Gone
)

// identity is an ID in parts.
type identity struct {
	pid   int
	start string
	place place
	lock  int64 // zero if it holds none
}

func (i identity) format() ID {
	id := fmt.Sprintf("%d %s %s %s %s", i.pid, i.start, i.place.boot, i.place.namespace, i.place.machine)
	if i.lock != 0 {
		id += " " + strconv.FormatInt(i.lock, 10)
	}
	return ID(id)
}

// parse gives the zero identity for the empty ID, or for a damaged one.
func (id ID) parse() identity {
	fields := strings.Split(string(id), " ")
	if len(fields) < 5 {
		return identity{}
	}
	parsed := identity{
		start: fields[1],
		place: place{boot: fields[2], namespace: fields[3], machine: fields[4]},
	}
	parsed.pid, _ = strconv.Atoi(fields[0])
	if len(fields) > 5 {
		parsed.lock, _ = strconv.ParseInt(fields[5], 10, 64)
	}
	return parsed
}

// Prefix is the text with which every ID of the same process begins, and few others do.
func (id ID) Prefix() string { return strconv.Itoa(id.parse().pid) + " " }

// ID names p. The zero Process has the empty ID.
func (p Process) ID() ID {
	if p.PID == 0 {
		return ""
	}
	return identity{pid: p.PID, start: p.start, place: here()}.format()
}

// Of names the process with this pid. It gives the empty ID if there is none.
func Of(pid int) ID {
	p, _ := Find(pid)
	return p.ID()
}

// Self names this process. From the first call it holds a lock, so that its liveness can
// be proved from another container or sandbox, where its pid means nothing.
func Self() ID { return self() }

var self = sync.OnceValue(func() ID {
	p, _ := Find(os.Getpid())
	return identity{pid: os.Getpid(), start: p.start, place: here(), lock: takeLock()}.format()
})

// PID is the process's number on its own machine.
func (id ID) PID() int { return id.parse().pid }

// Same reports whether two IDs name one process. They may differ as strings, for example
// when one was made in a sandbox that hides the boot's id.
func (id ID) Same(other ID) bool {
	a := id.parse()
	b := other.parse()
	return a.pid > 0 && a.pid == b.pid && a.start == b.start && a.place.sharesPIDs(b.place)
}

// Elsewhere reports whether the process was started on another machine.
func (id ID) Elsewhere() bool {
	return id != "" && !id.parse().place.isThisMachine()
}

// Visible reports whether the process's pid means anything here. It does not on another
// machine, after a reboot, or across the wall of a container or sandbox.
func (id ID) Visible() bool {
	return id != "" && here().sharesPIDs(id.parse().place)
}

// PredatesBoot reports whether the process was started on this machine before its last boot.
func (id ID) PredatesBoot() bool {
	at := id.parse().place
	return at.isThisMachine() && at.isEarlierBoot()
}

// Liveness says whether the process still runs. For the empty ID it is Unknown.
func (id ID) Liveness() Liveness {
	parsed := id.parse()
	if parsed.pid <= 0 || !parsed.place.isThisMachine() {
		return Unknown
	}
	if parsed.place.isEarlierBoot() {
		return Gone
	}
	if id.Visible() {
		if answer := parsed.livenessByPID(); answer != Unknown {
			return answer
		}
	}
	return parsed.livenessByLock()
}

func (i identity) livenessByPID() Liveness {
	p, err := Find(i.pid)
	switch {
	case err == nil && p.start == i.start:
		return Running
	case err == nil: // The pid has been reused.
		return Gone
	case !errors.Is(err, fs.ErrNotExist):
		return Unknown
	case errors.Is(syscall.Kill(i.pid, 0), syscall.EPERM): // It exists, and is hidden from this user.
		return Unknown
	}
	return Gone
}

func (i identity) livenessByLock() Liveness {
	if i.lock == 0 || i.place.machine != here().machine {
		return Unknown
	}
	return lockLiveness(i.lock)
}
