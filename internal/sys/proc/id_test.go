package proc

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

// childArg makes the test binary print its ID, and then wait for its input to end.
const childArg = "print-id"

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == childArg {
		fmt.Println(Self())
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	if err := runInScratchHome(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// runInScratchHome keeps the tests away from the user's own machine id.
func runInScratchHome(m *testing.M) error {
	home, remove, err := TempDir("parley-test-")
	if err != nil {
		return err
	}
	defer remove()
	path := os.Getenv("PATH")
	os.Clearenv()
	if err := os.Setenv("PATH", path); err != nil {
		return err
	}
	if err := os.Setenv("HOME", home); err != nil {
		return err
	}
	m.Run()
	return nil
}

// startChild runs the test binary behind a wrapper command, if any, and returns its ID.
func startChild(t *testing.T, home string, wrapper ...string) (ID, *exec.Cmd) {
	t.Helper()
	binary, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	argv := slices.Concat(wrapper, []string{binary, childArg})
	cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	cmd.Env = []string{"HOME=" + home}
	if _, err := cmd.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // The test's context has killed it.
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	return ID(strings.TrimSuffix(line, "\n")), cmd
}

// killAndAwaitGone kills a child without reaping it.
func killAndAwaitGone(t *testing.T, id ID, cmd *exec.Cmd) {
	t.Helper()
	if err := cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	deadline := time.Now().Add(10 * time.Second)
	for id.Liveness() != Gone {
		if time.Now().After(deadline) {
			t.Fatalf("%q was killed, and its liveness is %v", id, id.Liveness())
		}
		time.Sleep(pollInterval)
	}
}

func TestAProcessIsRunningAndThenGone(t *testing.T) {
	id, cmd := startChild(t, os.Getenv("HOME"))
	if id.Liveness() != Running || !id.Visible() || id.Elsewhere() {
		t.Errorf("%q is not running here", id)
	}
	if !id.Same(Of(cmd.Process.Pid)) || id.Same(Self()) {
		t.Errorf("%q is not the child's ID", id)
	}
	killAndAwaitGone(t, id, cmd)
	if got := Of(cmd.Process.Pid); got != "" {
		t.Errorf("a process that has ended has the ID %q", got)
	}
}

func TestALockProvesLivenessInAnotherPIDNamespace(t *testing.T) {
	flags := []string{"--user", "--map-root-user", "--pid", "--mount-proc", "--kill-child"}
	if err := exec.CommandContext(t.Context(), "unshare", append(flags, "true")...).Run(); err != nil {
		t.Skipf("cannot make a PID namespace: %v", err)
	}
	unshare := append([]string{"unshare"}, flags...)

	id, cmd := startChild(t, os.Getenv("HOME"), unshare...)
	if id.Liveness() != Running || id.Visible() || id.Elsewhere() {
		t.Errorf("%q is not running in another namespace of this machine", id)
	}
	killAndAwaitGone(t, id, cmd)

	// A container with a home of its own locks another file.
	id, _ = startChild(t, t.TempDir(), unshare...)
	if got := id.Liveness(); got != Unknown {
		t.Errorf("%q: want unknown, got %v", id, got)
	}
}

func TestLiveness(t *testing.T) {
	child, _ := startChild(t, os.Getenv("HOME"))
	for _, c := range []struct {
		name   string
		change func(*identity)
		want   Liveness
	}{
		{"a reused pid", func(i *identity) { i.start = "1" }, Gone},
		{"an earlier boot", func(i *identity) { i.place.boot = "earlier" }, Gone},
		{"a hidden boot id", func(i *identity) { i.place.boot = "" }, Running},
		{"another namespace", func(i *identity) { i.place.namespace = "other" }, Running},
		{"another namespace and a released lock", func(i *identity) {
			i.place.namespace = "other"
			i.lock++
		}, Gone},
		{"another namespace and no lock", func(i *identity) {
			i.place.namespace = "other"
			i.lock = 0
		}, Unknown},
		{"another machine", func(i *identity) {
			i.place.machine = "other"
			i.place.boot = "other"
		}, Unknown},
		{"format 1, from an earlier boot", func(i *identity) {
			i.place.machine = Hostname()
			i.place.boot = "earlier"
		}, Gone},
	} {
		parsed := child.parse()
		c.change(&parsed)
		if got := parsed.format().Liveness(); got != c.want {
			t.Errorf("%s: want %v, got %v", c.name, c.want, got)
		}
	}
}

func TestADamagedIDNamesNoProcess(t *testing.T) {
	for _, id := range []ID{"", "12", "pid start boot namespace machine"} {
		if id.Liveness() != Unknown || id.Same(id) || id.PID() != 0 {
			t.Errorf("%q names a process", id)
		}
	}
}
