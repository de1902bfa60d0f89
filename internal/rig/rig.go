// Package rig runs parley, and the real programs that it works with, where they
// can touch nothing of the machine's own: in a cleared environment, with a scratch
// HOME, a private tmux server and a scripted model on loopback.
package rig

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// The outer process sets these for the sealed one.
const (
	envRoot       = "PARLEY_RIG"
	envNamespaces = "PARLEY_RIG_NAMESPACES"
)

// The Makefile sets these.
const (
	envRace  = "PARLEY_RACE"
	envCover = "PARLEY_COVER" // the directory for coverage data
)

// root holds the programs, the boxes and the database. It is not under /tmp, which
// a sandboxed agent may write.
func root() string { return os.Getenv(envRoot) }

// Namespaced reports whether the run has a network, processes and mounts of its own.
func Namespaced() bool { return os.Getenv(envNamespaces) != "" }

// Main calls run in a sealed copy of this process, and returns the exit status. First
// it builds parley, and each prepare may add programs to the tools.
func Main(run func() int, prepare ...func(tools string) error) int {
	var code int
	var err error
	switch {
	case root() == "":
		code, err = startSealed(prepare)
	case os.Getenv(envOrphan) != "":
		err = startOrphan()
	default:
		code, err = runSealed(run)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "rig:", err)
		return 1
	}
	return code
}

// runSealed is the work of the sealed process.
func runSealed(run func() int) (code int, err error) {
	if err := raiseLoopback(); err != nil {
		return 0, err
	}
	defer stopPostgres()
	return run(), nil
}

// startSealed is the work of the outer process: it fills a new root, and runs itself there.
func startSealed(prepare []func(tools string) error) (code int, err error) {
	dir, err := os.MkdirTemp("/var/tmp", "rig")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	if err := fillRoot(dir, prepare); err != nil {
		return 0, err
	}
	cmd, err := sealedCommand(dir)
	if err != nil {
		return 0, err
	}
	if !slices.Contains(cmd.Env, envNamespaces+"=1") {
		return runOrphaned(cmd)
	}
	err = cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return max(exit.ExitCode(), 1), nil // The code is -1 after a signal.
	}
	return 0, err
}

func fillRoot(dir string, prepare []func(tools string) error) error {
	// PostgreSQL may run as another user, who has to reach its directory.
	if err := os.Chmod(dir, 0o755); err != nil {
		return err
	}
	if err := os.Mkdir(filepath.Join(dir, "tmp"), 0o755); err != nil {
		return err
	}
	tools := filepath.Join(dir, "tools")
	if err := os.Mkdir(tools, 0o755); err != nil {
		return err
	}
	if err := Build("parley", "cmd/parley")(tools); err != nil {
		return err
	}
	for _, step := range prepare {
		if err := step(tools); err != nil {
			return err
		}
	}
	return linkTools(tools)
}

// sealedCommand runs this program again with a cleared environment and, where the
// machine allows it, in namespaces of its own.
func sealedCommand(dir string) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	argv := append([]string{self}, os.Args[1:]...)
	env := []string{
		envRoot + "=" + dir,
		"PATH=" + filepath.Join(dir, "tools"),
		"HOME=" + dir,
		"TMPDIR=" + filepath.Join(dir, "tmp"),
		"LANG=C.UTF-8",
	}
	for _, name := range []string{"CI", "PARLEY_REPEATS", "PARLEY_SEED", envCover} {
		env = append(env, name+"="+os.Getenv(name))
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	if inNamespaces("true").Run() == nil {
		cmd = inNamespaces(argv...)
		env = append(env, envNamespaces+"=1")
	}
	cmd.Env = env
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	return cmd, nil
}

// inNamespaces runs a program under a shell that is the namespaces' first process. The
// shell reaps the orphans, and when it ends, so does everything that the tests started.
func inNamespaces(argv ...string) *exec.Cmd {
	args := []string{"--net", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-c", `"$@"; exit $?`, "sh"}
	return exec.Command("unshare", append(args, argv...)...)
}
