package proc

import (
	"fmt"
	"io/fs"
	"iter"

	"golang.org/x/sys/unix"
)

// Find looks a process up. One that has ended, reaped or not, is fs.ErrNotExist.
func Find(pid int) (Process, error) {
	const stopped, zombie = 4, 5
	found, err := unix.SysctlKinfoProcSlice("kern.proc.pid", pid)
	if err != nil {
		return Process{}, err
	}
	if len(found) == 0 || found[0].Proc.P_stat == zombie {
		return Process{}, fs.ErrNotExist
	}
	p := found[0].Proc
	return Process{
		PID:        pid,
		Name:       unix.ByteSliceToString(p.P_comm[:]),
		Stopped:    p.P_stat == stopped,
		Foreground: found[0].Eproc.Pgid == found[0].Eproc.Tpgid,
		parent:     int(found[0].Eproc.Ppid),
		start:      fmt.Sprintf("%d.%06d", p.P_starttime.Sec, p.P_starttime.Usec),
	}, nil
}

// Args is the process's command line, or nothing if it cannot be read.
func (p Process) Args() []string {
	raw, _ := unix.SysctlRaw("kern.procargs2", p.PID)
	args, _ := parseProcArgs(raw)
	return args
}

// Environ is the environment that the process was started with, or nothing if it
// cannot be read. macOS hides that of its own programs, such as /bin/sh.
func (p Process) Environ() []string {
	raw, _ := unix.SysctlRaw("kern.procargs2", p.PID)
	_, environ := parseProcArgs(raw)
	return environ
}

func kernel() (boot, namespace string) {
	boot, _ = unix.Sysctl("kern.bootsessionuuid")
	return boot, "-"
}

// environments yields each process whose environment can be read.
func environments() iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		all, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", unix.Getuid())
		for _, p := range all {
			if raw, _ := unix.SysctlRaw("kern.procargs2", int(p.Proc.P_pid)); !yield(int(p.Proc.P_pid), raw) {
				return
			}
		}
	}
}
