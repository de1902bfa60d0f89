package proc

import (
	"encoding/binary"
	"fmt"
	"io/fs"
	"iter"
	"strings"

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
	// A count, the program's path, its arguments, then its environment.
	raw, err := unix.SysctlRaw("kern.procargs2", p.PID)
	if err != nil || len(raw) < 4 {
		return nil
	}
	words := strings.FieldsFunc(string(raw[4:]), func(r rune) bool { return r == 0 })
	return words[min(1, len(words)):min(1+int(binary.NativeEndian.Uint32(raw)), len(words))]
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
