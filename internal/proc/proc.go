// Package proc names a process so that the name is never reused, and says
// whether it still runs.
//
// Start times are kept as the kernel counts them. Converted to the wall clock,
// as process libraries do, they shift when the clock is set, and every agent
// would look dead.
package proc

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"strconv"
	"strings"
	"sync"
)

// ID is "PID START BOOT NAMESPACE HOSTNAME". The empty ID names no process.
type ID string

// Process is one running process.
type Process struct {
	PID  int
	Name string // the kernel's short name for the program
	// Stopped is set while it is suspended, and Foreground while it is in the
	// job that reads its terminal.
	Stopped, Foreground bool

	parent int
	start  string
}

// place is where a pid means something.
type place struct{ boot, namespace, hostname string }

var here = sync.OnceValue(func() place {
	boot, namespace := kernel()
	return place{boot, namespace, Hostname()}
})

// Hostname is this machine's name.
func Hostname() string {
	name, _ := os.Hostname() // uname does not fail
	return name
}

// ID names p. The zero Process has the empty ID.
func (p Process) ID() ID {
	if p.PID == 0 {
		return ""
	}
	at := here()
	return ID(fmt.Sprintf("%d %s %s %s %s", p.PID, p.start, at.boot, at.namespace, at.hostname))
}

// Of names the process with this pid, or none if there is none.
func Of(pid int) ID {
	p, _ := Find(pid)
	return p.ID()
}

// Lineage yields the process with this pid, its parent and so on, as far as
// they can be seen. It leaves out pid 1, which in a sandbox lasts for only one
// command.
func Lineage(pid int) iter.Seq[Process] {
	return func(yield func(Process) bool) {
		for pid > 1 {
			p, err := Find(pid)
			if err != nil || !yield(p) {
				return
			}
			pid = p.parent
		}
	}
}

// Ancestors yields this process's ancestors, nearest first.
func Ancestors() iter.Seq[Process] { return Lineage(os.Getppid()) }

func (id ID) parse() (pid int, start string, at place) {
	f := strings.SplitN(string(id), " ", 5)
	if len(f) < 5 {
		return 0, "", place{}
	}
	pid, _ = strconv.Atoi(f[0])
	return pid, f[1], place{f[2], f[3], f[4]}
}

// PID is the process's number on its own machine.
func (id ID) PID() int {
	pid, _, _ := id.parse()
	return pid
}

// Elsewhere reports whether the process was started on another machine.
func (id ID) Elsewhere() bool {
	_, _, at := id.parse()
	return id != "" && at.boot != here().boot && at.hostname != here().hostname
}

// Visible reports whether the process's pid means anything here: it does not on
// another machine, or across the wall of a sandbox.
func (id ID) Visible() bool {
	_, _, at := id.parse()
	return at.boot == here().boot && at.namespace == here().namespace
}

// Gone reports whether the process is known to have ended. One on another
// machine, or outside this sandbox, cannot be seen and is not gone.
func (id ID) Gone() bool {
	pid, start, at := id.parse()
	switch {
	case pid == 0 || id.Elsewhere():
		return false
	case at.boot != here().boot:
		return true
	case at.namespace != here().namespace:
		return false
	}
	p, err := Find(pid)
	return errors.Is(err, fs.ErrNotExist) || err == nil && p.start != start
}

// Running reports whether the process is named and not known to have ended.
func (id ID) Running() bool { return id != "" && !id.Gone() }
