package proc

import (
	"io/fs"
	"os"
	"strconv"
	"strings"
)

// Find looks a process up. One that has ended, reaped or not, is fs.ErrNotExist.
func Find(pid int) (Process, error) {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil {
		return Process{}, err
	}
	// The name is in brackets and may hold anything, brackets too.
	line := string(stat)
	open, end := strings.IndexByte(line, '('), strings.LastIndexByte(line, ')')
	const state, parent, group, terminalGroup, start = 0, 1, 2, 5, 19
	f := strings.Fields(line[end+1:])
	if len(f) <= start || f[state] == "Z" {
		return Process{}, fs.ErrNotExist
	}
	ppid, err := strconv.Atoi(f[parent])
	return Process{
		PID: pid, Name: line[open+1 : end], parent: ppid, start: f[start],
		Stopped: strings.EqualFold(f[state], "T"), Foreground: f[group] == f[terminalGroup],
	}, err
}

// Args is the process's command line, or nothing if it cannot be read.
func (p Process) Args() []string {
	line, _ := os.ReadFile("/proc/" + strconv.Itoa(p.PID) + "/cmdline")
	return splitEntries(line)
}

// Environ is the environment that the process was started with, or nothing if it
// cannot be read, as for another user's process.
func (p Process) Environ() []string {
	raw, _ := os.ReadFile("/proc/" + strconv.Itoa(p.PID) + "/environ")
	return splitEntries(raw)
}

func kernel() (boot, namespace string) {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ = os.Readlink("/proc/self/ns/pid")
	return strings.TrimSpace(string(id)), namespace
}

// processes lists those that can be seen.
func processes() (all []Process) {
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
