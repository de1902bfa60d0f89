package proc

import (
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

// RunAttached runs a command in parley's place: with parley's terminal and process group,
// and with its streams unless cmd names others. It returns the status that a shell would.
// The error is for a command that could not be run, and not for one that failed.
//
// If parley is killed, the command and its descendants are ended, and no later RunAttached
// starts its command before that is done. If the command ends by itself, whatever it left
// in the background stays.
func RunAttached(cmd *exec.Cmd) (status int, err error) {
	inheritStreams(cmd)
	waitForCleanups()

	signals := notifyUnlessIgnored(syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGUSR1, syscall.SIGUSR2)
	defer close(signals)
	defer signal.Stop(signals)

	release, err := startGuarded(cmd, newFamily())
	if err != nil {
		return 0, err
	}
	defer release()
	go forwardSignals(signals, cmd.Process)

	err = cmd.Wait()
	if cmd.ProcessState == nil {
		return 0, err
	}
	return ShellStatus(cmd.ProcessState), nil
}

func inheritStreams(cmd *exec.Cmd) {
	if cmd.Stdin == nil {
		cmd.Stdin = os.Stdin
	}
	if cmd.Stdout == nil {
		cmd.Stdout = os.Stdout
	}
	if cmd.Stderr == nil {
		cmd.Stderr = os.Stderr
	}
}

func forwardSignals(signals <-chan os.Signal, command *os.Process) {
	for received := range signals {
		if !isFromKeyboard(received) {
			_ = command.Signal(received) // The command may have just ended.
		}
	}
}

// isFromKeyboard reports whether a signal is taken to be Ctrl-C or Ctrl-\, which a terminal
// sends to every process of its foreground job. A hang-up is different: the terminal sends
// that to the session's leader alone.
func isFromKeyboard(received os.Signal) bool {
	if received != syscall.SIGINT && received != syscall.SIGQUIT {
		return false
	}
	self, err := Find(os.Getpid())
	return err == nil && self.Foreground
}

// ShellStatus is the exit status that a shell would give for a process that has ended.
func ShellStatus(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return signalStatus(status.Signal())
	}
	return state.ExitCode()
}
