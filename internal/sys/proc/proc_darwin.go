package proc

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// States of a process.
const (
	stopped = 4
	zombie  = 5
)

// Find looks a process up. One that has ended, reaped or not, is fs.ErrNotExist.
func Find(pid int) (Process, error) {
	found, err := unix.SysctlKinfoProcSlice("kern.proc.pid", pid)
	if err != nil {
		return Process{}, err
	}
	if len(found) == 0 || found[0].Proc.P_stat == zombie {
		return Process{}, fs.ErrNotExist
	}
	return describe(found[0]), nil
}

func describe(info unix.KinfoProc) Process {
	p := info.Proc
	return Process{
		PID:         int(p.P_pid),
		Name:        unix.ByteSliceToString(p.P_comm[:]),
		Stopped:     p.P_stat == stopped,
		Foreground:  info.Eproc.Pgid == info.Eproc.Tpgid,
		HasTerminal: info.Eproc.Tdev != -1,
		parent:      int(info.Eproc.Ppid),
		terminal:    strconv.Itoa(int(info.Eproc.Tdev)),
		start:       fmt.Sprintf("%d.%06d", p.P_starttime.Sec, p.P_starttime.Usec),
	}
}

func deviceNumber(device unix.Stat_t) string { return strconv.Itoa(int(device.Rdev)) }

// Started is when the process started. If that is not known, it is now.
func (p Process) Started() time.Time {
	sinceEpoch, err := time.ParseDuration(p.start + "s")
	if err != nil {
		return time.Now()
	}
	return time.Unix(0, 0).Add(sinceEpoch)
}

// lsofTimeout bounds lsof, which can hang on a network file system.
const lsofTimeout = 5 * time.Second

// Dir is the process's working directory, or "" if it is unknown. It asks lsof, because
// macOS has no sysctl for it.
func (p Process) Dir() string {
	ctx, cancel := context.WithTimeout(context.Background(), lsofTimeout)
	defer cancel()
	output, err := exec.CommandContext(ctx, "/usr/sbin/lsof", "-a", "-p", strconv.Itoa(p.PID), "-d", "cwd", "-Fn").Output()
	if err != nil || p.isGone() {
		return ""
	}
	// Each field is a line that begins with a letter. The name, n, comes last.
	_, dir, _ := strings.Cut(string(output), "\nn")
	return strings.TrimSuffix(dir, "\n")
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

// processes lists this user's processes.
func processes() []Process {
	var all []Process
	found, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", unix.Getuid())
	for _, info := range found {
		if info.Proc.P_stat != zombie {
			all = append(all, describe(info))
		}
	}
	return all
}

// DiscardTypeAhead drops what has been typed at a terminal and not yet read.
func DiscardTypeAhead(terminal *os.File) error {
	return unix.IoctlSetPointerInt(int(terminal.Fd()), unix.TIOCFLUSH, unix.TCIFLUSH)
}
