package git

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"syscall"
)

// Lock is an exclusive flock on a file or directory. The kernel releases it when its holder
// dies, so a Lock is never stale.
type Lock struct{ file *os.File }

// WaitForLock locks a file or directory that exists. It waits in the kernel, without
// polling, until the lock is free or ctx ends.
func WaitForLock(ctx context.Context, path string) (*Lock, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	locked := make(chan error)
	go func() {
		err := flock(file, syscall.LOCK_EX)
		select {
		case locked <- err:
		case <-ctx.Done(): // The caller has given up, and flock cannot be interrupted.
			file.Close()
		}
	}()
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case err := <-locked:
		if err != nil {
			file.Close()
			return nil, err
		}
		return &Lock{file: file}, nil
	}
}

// TryLock is WaitForLock without the wait. If the lock is held, the error is EWOULDBLOCK.
func TryLock(path string) (*Lock, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := flock(file, syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		file.Close()
		return nil, err
	}
	return &Lock{file: file}, nil
}

func flock(file *os.File, how int) error {
	for {
		err := syscall.Flock(int(file.Fd()), how)
		if !errors.Is(err, syscall.EINTR) {
			return os.NewSyscallError("flock", err)
		}
	}
}

// Release gives up the lock.
func (l *Lock) Release() { l.file.Close() }

// shareWith keeps the lock held for as long as a git command runs, even if parley is killed
// first. A shell holds the descriptor and closes it for git, because a hook's background
// child would otherwise inherit the lock. The shell does not interpret the arguments, and
// it outlasts a SIGTERM until git has cleaned up.
//
// The command gets a session of its own, so that a signal to parley's process group cannot
// stop it halfway. It ends only with its context.
func (l *Lock) shareWith(cmd *exec.Cmd) {
	const script = `trap : TERM; "$@" 3<&-; exit $?`
	cmd.Args = append([]string{"sh", "-c", script, "sh", cmd.Path}, cmd.Args[1:]...)
	cmd.Path = "/bin/sh"
	cmd.ExtraFiles = []*os.File{l.file}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
}
