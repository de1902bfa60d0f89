package proc

import (
	"os"
	"os/exec"
	"syscall"
)

// Detach runs this program again with other arguments, in a session of its own
// and with no streams, so that it outlives its starter and holds nothing up.
func Detach(env []string, args ...string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(self, args...)
	cmd.Env, cmd.Dir, cmd.SysProcAttr = env, "/", &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	go cmd.Wait() //nolint:errcheck // It is only reaped: nobody is there to be told.
	return nil
}
