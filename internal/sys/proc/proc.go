// Package proc names processes, says whether they still run, and runs commands so that
// nothing of them is left behind. Start with ID, in id.go, and Run, in run.go.
package proc

import (
	"iter"
	"os"
)

// Process is one running process.
type Process struct {
	PID  int
	Name string // the kernel's short name for the program
	// Stopped is set while it is suspended.
	Stopped bool
	// Foreground is set while it is in the job that reads its terminal.
	Foreground bool
	// HasTerminal is set while it has a controlling terminal.
	HasTerminal bool

	parent int
	// terminal is the device number of its controlling terminal.
	terminal string
	// start is when it started, as the kernel counts. A wall-clock time would shift when
	// the clock is set, and every process would then look like a new one.
	start string
}

// processKey tells a process from a later one with the same pid. Unlike an ID, it means
// something only here, and making one touches no file.
type processKey struct {
	PID   int
	Start string
}

func (p Process) key() processKey { return processKey{PID: p.PID, Start: p.start} }

// Same reports whether the two are one process, which may have been looked up at different times.
func (p Process) Same(other Process) bool { return p.key() == other.key() }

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
