package proc

import (
	"context"
	"errors"
	"os/exec"
	"syscall"
	"time"
)

// outputDelay is how long Run waits for a child that keeps an ended command's output open.
const outputDelay = 3 * time.Second

// Run runs a command that was made with a context, and leaves nothing of it running, even
// if parley is killed. Agent CLIs put their children in sessions of their own, so the
// command's process group is not all of it: see family.
func Run(cmd *exec.Cmd) error {
	f := newFamily()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = outputDelay
	cmd.Cancel = func() error {
		f.findMembers() // Children are easiest to find while they still have their parent.
		return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	}
	release, err := startGuarded(cmd, f)
	if err != nil {
		return err
	}
	defer release()
	defer f.kill()

	err = cmd.Wait()
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	return err
}

// startGuarded starts a command as the first member of a family. Until release is called,
// the family is tracked, and the guard ends it if parley is killed.
func startGuarded(cmd *exec.Cmd, f *family) (release func(), err error) {
	cmd.Env = append(cmd.Environ(), f.mark)
	// The guard learns the mark first, so that the command is never unguarded.
	processGuard.setFamily(f.snapshot())
	if err := cmd.Start(); err != nil {
		processGuard.forgetFamily(f.mark)
		return nil, err
	}
	f.addCommand(cmd)
	processGuard.setFamily(f.snapshot())
	stopTracking := f.track(processGuard.setFamily)
	return func() {
		stopTracking()
		processGuard.forgetFamily(f.mark)
	}, nil
}

// Shell runs a command line that the caller wrote, in dir and with no input. It returns the
// last limit bytes of the output. env, if given, is the whole environment.
func Shell(ctx context.Context, dir, line string, limit int, env ...string) (string, error) {
	output := &Tail{Limit: limit}
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", line)
	cmd.Dir = dir
	cmd.Env = env
	cmd.Stdout = output
	cmd.Stderr = output
	err := Run(cmd)
	return output.String(), err
}
