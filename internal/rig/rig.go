// Package rig runs parley, and the real programs that it works with, where they
// can touch nothing of the machine's own: in a cleared environment, with a scratch
// HOME, a private tmux server and a scripted model on loopback.
package rig

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// What a sealed run is told by the one that sealed it.
const (
	envRoot       = "PARLEY_RIG"
	envNamespaces = "PARLEY_RIG_NAMESPACES"
)

// root holds the programs, the boxes and the database. It is not under /tmp, which
// a sandboxed agent may write.
func root() string { return os.Getenv(envRoot) }

// Tools is the directory of programs that a box has on its PATH.
func Tools() string { return filepath.Join(root(), "tools") }

// Namespaced reports whether the run has a network, processes and mounts of its own.
func Namespaced() bool { return os.Getenv(envNamespaces) != "" }

// Main calls run in a sealed copy of this process, and gives the exit status. First
// it builds parley, and each prepare may add programs to the tools.
func Main(run func() int, prepare ...func(tools string) error) int {
	if root() != "" {
		defer stopPostgres()
		if err := raiseLoopback(); err != nil {
			fmt.Fprintln(os.Stderr, "rig:", err)
			return 1
		}
		return run()
	}
	err := seal(prepare)
	if exit, ok := err.(*exec.ExitError); ok { //nolint:errorlint // A wrapped one is an install that failed, and has to be told.
		return max(exit.ExitCode(), 1)
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "rig:", err)
		return 1
	}
	return 0
}

func seal(prepare []func(string) error) error {
	dir, err := os.MkdirTemp("/var/tmp", "rig")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	tools := filepath.Join(dir, "tools")
	err = errors.Join(os.Chmod(dir, 0o755), os.Mkdir(tools, 0o755), os.Mkdir(filepath.Join(dir, "tmp"), 0o755))
	for _, step := range append([]func(string) error{Build("parley", "cmd/parley")}, append(prepare, linkTools)...) {
		if err == nil {
			err = step(tools)
		}
	}
	self, lost := os.Executable()
	if err := cmp.Or(err, lost); err != nil {
		return err
	}
	argv := append([]string{self}, os.Args[1:]...)
	env := []string{envRoot + "=" + dir, "PATH=" + tools, "HOME=" + dir, "TMPDIR=" + filepath.Join(dir, "tmp"), "LANG=C.UTF-8"}
	for _, name := range []string{"CI", "PARLEY_REPEATS", "PARLEY_SEED"} {
		env = append(env, name+"="+os.Getenv(name))
	}
	// The shell is the namespace's first process, which has to reap the orphans. When
	// it ends, so does everything that the tests started.
	unshare := []string{"unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-c", `"$@"; exit $?`, "sh"}
	if exec.Command(unshare[0], append(unshare[1:], "true")...).Run() == nil {
		argv, env = append(unshare, argv...), append(env, envNamespaces+"=1")
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = env, os.Stdout, os.Stderr
	return cmd.Run()
}

// Build adds one of this module's programs to the tools, built as for a release.
func Build(name, dir string) func(tools string) error {
	return func(tools string) error {
		cmd := exec.Command("go", "build", "-ldflags=-s -w", "-buildvcs=false", "-o", filepath.Join(tools, name), "github.com/parley/parley/"+dir)
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
		if os.Getenv("PARLEY_RACE") != "" {
			cmd.Env = append(cmd.Env, "CGO_ENABLED=1", "GOFLAGS=-race")
		}
		if out, err := cmd.CombinedOutput(); err != nil {
			return errors.New(string(out))
		}
		return nil
	}
}

// linkTools links in the system's programs, but no agent CLI of the machine's own.
func linkTools(tools string) error {
	var paths []string
	for _, name := range []string{"tmux", "git", "node", "initdb", "pg_ctl", "ip"} {
		if path, err := exec.LookPath(name); err == nil {
			paths = append(paths, path)
		}
	}
	for _, pattern := range []string{"/usr/lib/postgresql/*/bin/*", "/usr/bin/*", "/bin/*", "/usr/sbin/ip"} {
		found, _ := filepath.Glob(pattern)
		paths = append(paths, found...)
	}
	for _, path := range paths {
		name := filepath.Base(path)
		if slices.Contains(Agents, name) || strings.HasSuffix(name, "agent") || name == "parley" {
			continue
		}
		if err := os.Symlink(path, filepath.Join(tools, name)); err != nil && !errors.Is(err, os.ErrExist) {
			return err
		}
	}
	return nil
}

// Skip skips a test that the machine cannot run. In CI that is a failure.
func Skip(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(why)
	}
	fmt.Fprintf(os.Stderr, "skipped %s: %s\n", t.Name(), why)
	t.SkipNow()
}

// Need skips a test unless a program is installed.
func Need(t testing.TB, program, debianPackage string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		Skip(t, "it needs "+program+"; install "+debianPackage)
	}
}

// Eventually waits for a condition, and fails the test if it never holds.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for start := time.Now(); !condition(); time.Sleep(min(time.Millisecond+time.Since(start)/10, 100*time.Millisecond)) {
		if time.Since(start) > time.Minute {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Source reads a file of the repository.
func Source(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	Must(t, err)
	return string(content)
}

// Contains fails the test unless s holds each of the phrases, none of which may be empty.
func Contains(t testing.TB, s string, phrases ...string) {
	t.Helper()
	if len(phrases) == 0 || slices.Contains(phrases, "") {
		t.Fatal("the expected text is empty, so anything would match it")
	}
	for _, phrase := range phrases {
		if !strings.Contains(s, phrase) {
			t.Fatalf("want %q in:\n%.5000s", phrase, s)
		}
	}
}
