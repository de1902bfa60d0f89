package proc

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// The positions of the fields of /proc/PID/stat, counted from the one after the name.
const (
	statState           = 0
	statParent          = 1
	statGroup           = 2
	statTerminal        = 4
	statForegroundGroup = 5
	statStart           = 19
)

func procPath(pid int, name string) string {
	return filepath.Join("/proc", strconv.Itoa(pid), name)
}

// Find looks a process up. One that has ended, reaped or not, is fs.ErrNotExist.
func Find(pid int) (Process, error) {
	stat, err := os.ReadFile(procPath(pid, "stat"))
	if errors.Is(err, syscall.ESRCH) { // The process ended while its file was open.
		return Process{}, fs.ErrNotExist
	}
	if err != nil {
		return Process{}, err
	}
	return parseStat(pid, string(stat))
}

func parseStat(pid int, stat string) (Process, error) {
	// The name is in parentheses and may hold anything, parentheses too.
	nameStart := strings.IndexByte(stat, '(') + 1
	nameEnd := strings.LastIndexByte(stat, ')')
	fields := strings.Fields(stat[nameEnd+1:])
	if len(fields) <= statStart || fields[statState] == "Z" {
		return Process{}, fs.ErrNotExist
	}
	parent, err := strconv.Atoi(fields[statParent])
	if err != nil {
		return Process{}, err
	}
	return Process{
		PID:         pid,
		Name:        stat[nameStart:nameEnd],
		Stopped:     strings.EqualFold(fields[statState], "T"),
		HasTerminal: fields[statTerminal] != "0",
		Foreground:  fields[statGroup] == fields[statForegroundGroup],
		parent:      parent,
		terminal:    fields[statTerminal],
		start:       fields[statStart],
	}, nil
}

func deviceNumber(device unix.Stat_t) string { return strconv.FormatUint(device.Rdev, 10) }

// clockTick is the unit of the times in /proc.
const clockTick = 10 * time.Millisecond

// Started is when the process started. If that is not known, it is now.
func (p Process) Started() time.Time {
	ticks, err := strconv.ParseInt(p.start, 10, 64)
	if err != nil {
		return time.Now()
	}
	var uptime unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime); err != nil {
		return time.Now()
	}
	return time.Now().Add(time.Duration(ticks)*clockTick - time.Duration(uptime.Nano()))
}

// Dir is the process's working directory, or "" if it is unknown. A directory that has been
// removed keeps the path that it had.
func (p Process) Dir() string {
	dir, err := os.Readlink(procPath(p.PID, "cwd"))
	if err != nil || p.isGone() {
		return ""
	}
	if _, err := os.Lstat(dir); err != nil {
		return strings.TrimSuffix(dir, " (deleted)")
	}
	return dir
}

// Args is the process's command line, or nothing if it cannot be read.
func (p Process) Args() []string {
	line, _ := os.ReadFile(procPath(p.PID, "cmdline"))
	return splitEntries(line)
}

// Environ is the environment that the process was started with, or nothing if it
// cannot be read, as for another user's process.
func (p Process) Environ() []string {
	raw, _ := os.ReadFile(procPath(p.PID, "environ"))
	return splitEntries(raw)
}

func kernel() (boot, namespace string) {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ = os.Readlink("/proc/self/ns/pid")
	return strings.TrimSpace(string(id)), namespace
}

// processes lists the processes that can be seen.
func processes() []Process {
	var all []Process
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if p, err := Find(pid); err == nil {
			all = append(all, p)
		}
	}
	return all
}

// DiscardTypeAhead drops what has been typed at a terminal and not yet read.
func DiscardTypeAhead(terminal *os.File) error {
	return unix.IoctlSetInt(int(terminal.Fd()), unix.TCFLSH, unix.TCIFLUSH)
}
