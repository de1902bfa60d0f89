package proc

import (
	"bytes"
	"context"
	"os/exec"
	"strconv"
	"syscall"
	"time"
)

// Run runs a command that was made with a context, and leaves nothing of it
// running. Agent CLIs put their children in sessions of their own, so its process
// group is not all of it: see family.
func Run(cmd *exec.Cmd) error {
	f := newFamily()
	cmd.Env = append(cmd.Environ(), f.mark)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error {
		f.findMembers() // while its children still have their parent
		return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	}
	cmd.WaitDelay = 3 * time.Second // for a child that keeps the output open
	if err := cmd.Start(); err != nil {
		return err
	}
	stopFollowing := f.follow(cmd.Process.Pid)
	dismiss := guard(cmd.Process.Pid)
	err := cmd.Wait()
	dismiss()
	stopFollowing()
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	f.kill()
	if err == exec.ErrWaitDelay { //nolint:errorlint // It is returned as it is.
		return nil
	}
	return err
}

// guard ends a process group if this process is killed, and so cannot.
func guard(group int) (dismiss func()) {
	watcher := exec.Command("/bin/sh", "-c", "read -r _; kill -s KILL -- -$0", strconv.Itoa(group))
	watcher.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if _, err := watcher.StdinPipe(); err != nil || watcher.Start() != nil {
		return func() {}
	}
	return func() { _, _ = watcher.Process.Kill(), watcher.Wait() }
}

// Tail keeps the end of what is written to it.
type Tail struct {
	Limit int // bytes
	kept  []byte
}

func (t *Tail) Write(p []byte) (int, error) {
	if t.kept = append(t.kept, p...); len(t.kept) > 2*t.Limit {
		t.kept = append(t.kept[:0], t.kept[len(t.kept)-t.Limit:]...)
	}
	return len(p), nil
}

func (t *Tail) String() string {
	return string(bytes.ToValidUTF8(bytes.TrimSpace(t.kept[max(0, len(t.kept)-t.Limit):]), nil))
}

// Shell runs a command line that the caller wrote, in dir and with no input. It gives the
// last limit bytes of what that printed. env, if given, is the whole environment.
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
