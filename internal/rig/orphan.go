package rig

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
)

// envOrphan asks this program only to start the sealed process, and to exit.
const envOrphan = "PARLEY_RIG_ORPHAN"

// runOrphaned runs the sealed process with none of this one's ancestors, for want of a
// process namespace. If the tests were started by an agent or in tmux, parley would
// otherwise find that above the box's person.
func runOrphaned(cmd *exec.Cmd) (code int, err error) {
	statusReader, statusWriter, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer statusReader.Close()
	cmd.Env = append(cmd.Env, envOrphan+"=1")
	cmd.ExtraFiles = []*os.File{statusWriter}
	runErr := cmd.Run()
	if err := errors.Join(runErr, statusWriter.Close()); err != nil {
		return 0, err
	}
	status, err := io.ReadAll(statusReader)
	if err != nil {
		return 0, err
	}
	code, err = strconv.Atoi(strings.TrimSpace(string(status)))
	if err != nil {
		return 0, fmt.Errorf("the tests ended with no status: %w", err)
	}
	return code, nil
}

// startOrphan is the work of the process in between. A shell writes the status to descriptor 3.
func startOrphan() error {
	script := `unset ` + envOrphan + `; "$@" 3>&-; echo $? >&3`
	cmd := exec.Command("sh", append([]string{"-c", script, "sh"}, os.Args...)...)
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	cmd.ExtraFiles = []*os.File{os.NewFile(3, "status")}
	return cmd.Start()
}
