package proc

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	// termGrace is how long a process has between SIGTERM and SIGKILL.
	termGrace = 2 * time.Second
	// killTimeout is how long a process may take to go after SIGKILL.
	killTimeout = 5 * time.Second
	// pollInterval is the time between two checks for a process's end.
	pollInterval = 10 * time.Millisecond
)

// End sends the processes SIGTERM and, after a short grace, SIGKILL. It returns nil only once
// all of them are gone. If ctx ends first, End stops waiting and sends nothing more.
func End(ctx context.Context, processes []Process) error {
	signalAll(processes, syscall.SIGTERM)
	signalAll(processes, syscall.SIGCONT) // A suspended process cannot handle SIGTERM.
	survivors, err := waitUntilGone(ctx, processes, termGrace)
	if err != nil {
		return err
	}
	signalAll(survivors, syscall.SIGKILL)
	survivors, err = waitUntilGone(ctx, survivors, killTimeout)
	if err != nil {
		return err
	}
	if len(survivors) == 0 {
		return nil
	}
	var names []string
	for _, p := range survivors {
		names = append(names, fmt.Sprintf("%q (pid %d)", p.Name, p.PID))
	}
	return fmt.Errorf("could not end %s", strings.Join(names, ", "))
}

// waitUntilGone returns the processes that are still there after the timeout.
func waitUntilGone(ctx context.Context, processes []Process, timeout time.Duration) ([]Process, error) {
	survivors := slices.Clone(processes)
	deadline := time.Now().Add(timeout)
	for {
		survivors = slices.DeleteFunc(survivors, Process.isGone)
		if len(survivors) == 0 || time.Now().After(deadline) {
			return survivors, nil
		}
		select {
		case <-ctx.Done():
			return survivors, context.Cause(ctx)
		case <-time.After(pollInterval):
		}
	}
}

// isGone reports whether the process is known to have ended.
func (p Process) isGone() bool {
	current, err := Find(p.PID)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	return current.key() != p.key()
}

// signalAll returns how many of the processes the signal was sent to.
func signalAll(processes []Process, s syscall.Signal) int {
	sent := 0
	for _, p := range processes {
		if err := p.signal(s); err == nil {
			sent++
		}
	}
	return sent
}

// signal signals the process, unless its pid now belongs to another. On Linux, the handle
// is tied to one process, so the pid cannot be reused between the check and the signal.
func (p Process) signal(s syscall.Signal) error {
	handle, err := os.FindProcess(p.PID)
	if err != nil {
		return err
	}
	defer func() { _ = handle.Release() }() // Release fails only on Windows.
	current, err := Find(p.PID)
	if err != nil {
		return err
	}
	if current.key() != p.key() {
		return os.ErrProcessDone
	}
	return handle.Signal(s)
}
