package setup

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/harness"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// The user has an allow rule of their own that parley would also write.
const userSettings = `{"permissions": {"allow": ["Bash(parley mail:*)"]}}`

var (
	install = Options{Harnesses: []string{"claude", "codex"}, Hub: "/hub", Version: "1"}
	upgrade = Options{Harnesses: install.Harnesses, Hub: "postgres://db/parley", Version: "2", MCP: true}
	removal = Options{Harnesses: install.Harnesses, Hub: "/hub", Remove: true}
)

// scratchHome points every path that a run uses into a new directory, and returns it.
func scratchHome(t *testing.T) string {
	t.Helper()
	home := filepath.Join(t.TempDir(), "home")
	t.Setenv("HOME", home)
	t.Setenv("PATH", "")
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("XDG_DATA_HOME", "")
	for _, h := range harness.Builtin() {
		for _, variable := range h.AccountVariables {
			t.Setenv(variable, "")
		}
	}
	resetHome(t, home)
	return home
}

// resetHome leaves only the user's own files in a home. Codex has no directory yet.
func resetHome(t *testing.T, home string) {
	t.Helper()
	must(t, os.RemoveAll(home))
	must(t, os.MkdirAll(receiptDir(), 0o700))
	must(t, os.MkdirAll(filepath.Join(home, ".claude"), 0o700))
	must(t, os.WriteFile(filepath.Join(home, ".claude/settings.json"), []byte(userSettings), 0o600))
}

// snapshot maps each path in a home to its content, leaving out the lock file.
func snapshot(t *testing.T, home string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, filepath.WalkDir(home, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() == "init.lock" {
			return err
		}
		if entry.IsDir() {
			files[path] = "a directory"
			return nil
		}
		content, err := os.ReadFile(path)
		files[path] = string(content)
		return err
	}))
	return files
}

func requireSnapshot(t *testing.T, when, home string, want map[string]string) {
	t.Helper()
	got := snapshot(t, home)
	for _, path := range slices.Concat(slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want))) {
		gotContent, isPresent := got[path]
		wantContent, isWanted := want[path]
		if isPresent != isWanted || gotContent != wantContent {
			t.Fatalf("%s: %s (present: %t) holds %.600q, want %.600q", when, path, isPresent, gotContent, wantContent)
		}
	}
}

func mustRun(t *testing.T, o Options) {
	t.Helper()
	_, err := Run(o)
	must(t, err)
}

var errKilled = errors.New("killed")

// runUntil stops a run before its nth step, with a panic so that none of the run's error
// handling takes place. It returns that step, or "" if the run finished first.
func runUntil(t *testing.T, o Options, n int) (stoppedAt step) {
	t.Helper()
	defer func() {
		if cause := recover(); cause != nil && stoppedAt == "" {
			panic(cause)
		}
	}()
	count := 0
	_, err := o.run(func(next step) error {
		if count == n {
			stoppedAt = next
			panic(errKilled)
		}
		count++
		return nil
	})
	must(t, err)
	return ""
}

func TestARunMayBeKilledAtEveryStep(t *testing.T) {
	installFirst := func(t *testing.T) { mustRun(t, install) }
	for _, test := range []struct {
		name    string
		prepare func(*testing.T)
		killed  Options
	}{
		{"a first init", func(*testing.T) {}, install},
		{"an upgrade", installFirst, upgrade},
		{"a removal", installFirst, removal},
	} {
		t.Run(test.name, func(t *testing.T) {
			home := scratchHome(t)
			original := snapshot(t, home)
			test.prepare(t)
			mustRun(t, test.killed)
			finished := snapshot(t, home)

			for _, isRepeated := range []bool{true, false} {
				for n := 0; ; n++ {
					resetHome(t, home)
					test.prepare(t)
					stoppedAt := runUntil(t, test.killed, n)
					if stoppedAt == "" {
						if n == 0 {
							t.Fatal("the run had no steps")
						}
						break
					}
					when := fmt.Sprintf("killed before step %d (%s)", n, stoppedAt)
					if isRepeated {
						mustRun(t, test.killed)
						requireSnapshot(t, when+" and repeated", home, finished)
					}
					mustRun(t, removal)
					requireSnapshot(t, when+" and removed", home, original)
				}
			}
		})
	}
}

func TestARemovalWithNoReceiptMayBeKilledAtEveryStep(t *testing.T) {
	home := scratchHome(t)
	o := removal
	o.Hub = "/state/parley"
	prepare := func() {
		resetHome(t, home)
		mustRun(t, Options{Harnesses: o.Harnesses, Hub: o.Hub})
		must(t, os.RemoveAll(receiptDir()))
	}
	prepare()
	mustRun(t, o)
	finished := snapshot(t, home)
	for path, content := range finished {
		if strings.Contains(content, "parley") {
			t.Fatalf("%s still holds %s", path, content)
		}
	}
	for n := 0; ; n++ {
		prepare()
		if runUntil(t, o, n) == "" {
			break
		}
		mustRun(t, o)
		requireSnapshot(t, fmt.Sprintf("killed before step %d", n), home, finished)
	}
}

func TestTheDiskMayFillAtEveryStep(t *testing.T) {
	home := scratchHome(t)
	original := snapshot(t, home)
	for n := 0; ; n++ {
		count := 0
		_, err := install.run(func(step) error {
			count++
			if count > n {
				return syscall.ENOSPC
			}
			return nil
		})
		if count <= n {
			must(t, err)
			break
		}
		if err == nil || !strings.Contains(fault.From(err).Hint, "the disk is full") {
			t.Fatalf("step %d: got %v", n, err)
		}
		for path := range snapshot(t, home) {
			if strings.Contains(path, tempMark) {
				t.Fatalf("step %d left %s", n, path)
			}
		}
		mustRun(t, removal)
		requireSnapshot(t, fmt.Sprintf("full at step %d", n), home, original)
	}
}

func TestAnEditMadeDuringARunIsKept(t *testing.T) {
	home := scratchHome(t)
	path := filepath.Join(home, ".claude/settings.json")
	const edited = `{"model": "new"}`
	_, err := install.run(func(step) error { return os.WriteFile(path, []byte(edited), 0o600) })
	if !errors.Is(err, errChangedMeanwhile) {
		t.Fatalf("got %v", err)
	}
	mustRun(t, install)
	mustRun(t, removal)
	if got := snapshot(t, home)[path]; got != edited {
		t.Fatalf("the settings are %s", got)
	}
}

func TestRemovalKeepsALinkInPlaceOfADirectory(t *testing.T) {
	home := scratchHome(t)
	mustRun(t, install)
	link := filepath.Join(home, ".codex")
	must(t, os.Rename(link, filepath.Join(home, "dotfiles")))
	must(t, os.Symlink("dotfiles", link))
	mustRun(t, removal)
	if !exists(link) {
		t.Fatal("the user's link was removed")
	}
}

func TestRemovalKeepsTheMachineID(t *testing.T) {
	home := scratchHome(t)
	must(t, os.WriteFile(config.MachineIDFile(), []byte("id\n"), 0o600))
	original := snapshot(t, home)
	mustRun(t, install)
	mustRun(t, removal)
	requireSnapshot(t, "after a removal", home, original)
}

func TestARunHoldsTheLockWhileItWrites(t *testing.T) {
	scratchHome(t)
	_, err := install.run(func(step) error {
		_, lockErr := takeLock(time.Millisecond)
		return lockErr
	})
	if err == nil || !strings.Contains(err.Error(), "another parley init") {
		t.Fatalf("got %v", err)
	}
}
