package proc

import (
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// Detach runs this program again with other arguments, in a session of its own and with no
// streams. The new process is no descendant of this one, and belongs to no command that Run
// has started, so it outlives both. It should call CloseInherited.
func Detach(env Env, args ...string) error {
	binary, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command("/bin/sh", slices.Concat([]string{"-c", `"$0" "$@" &`, binary}, args)...)
	cmd.Env = env.Without(markPrefix + "*")
	cmd.Dir = "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // This only reaps the shell.
	return nil
}

// Outliving is a child process that may outlive this one.
type Outliving struct {
	// Output is its stdout, which the caller closes.
	Output  *os.File
	process *os.Process
}

// StartOutliving runs this program again with other arguments, in a session of its own and with more
// variables. Unlike Detach it keeps the directory, and is a descendant of this process while that runs.
func StartOutliving(input io.Reader, env []string, args ...string) (Outliving, error) {
	binary, err := os.Executable()
	if err != nil {
		return Outliving{}, err
	}
	output, childsEnd, err := os.Pipe()
	if err != nil {
		return Outliving{}, err
	}
	defer childsEnd.Close()
	WithholdInherited()
	cmd := exec.Command(binary, args...)
	cmd.Env = append(os.Environ(), env...)
	cmd.Stdin = input
	cmd.Stdout = childsEnd
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		output.Close()
		return Outliving{}, err
	}
	go func() { _ = cmd.Wait() }() // This only reaps it.
	return Outliving{Output: output, process: cmd.Process}, nil
}

// Terminate sends the process SIGTERM, unless it has ended.
func (o Outliving) Terminate() { _ = o.process.Signal(syscall.SIGTERM) }

// CloseInherited closes the descriptors, other than the standard streams, that this process
// was started with. One may be a lock or a pipe that its starter's caller is waiting on.
func CloseInherited() {
	for _, fd := range inherited() {
		_ = syscall.Close(fd)
	}
}

// WithholdInherited keeps those descriptors from the programs that this process starts from
// now on. It is for a program that may outlive this process, such as a tmux server.
func WithholdInherited() {
	for _, fd := range inherited() {
		syscall.CloseOnExec(fd)
	}
}

func inherited() []int {
	var found []int
	entries, _ := os.ReadDir("/dev/fd")
	for _, entry := range entries {
		fd, err := strconv.Atoi(entry.Name())
		if err != nil || fd <= syscall.Stderr {
			continue
		}
		// Go opens all of its own with close-on-exec, and an inherited one cannot have that.
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
			found = append(found, fd)
		}
	}
	return found
}
