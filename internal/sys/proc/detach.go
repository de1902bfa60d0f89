package proc

import (
	"os"
	"os/exec"
	"syscall"
)

// Detach runs this program again with other arguments, in a session of its own
// and with no streams, so that it outlives its starter and holds nothing up.
func Detach(env []string, args ...string) error {
	binary, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(binary, args...)
	cmd.Env = env
	cmd.Dir = "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // This only reaps the process: nobody waits for its result.
	return nil
}
