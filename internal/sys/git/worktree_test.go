package git

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// shell runs a script that has to succeed, and gives its output.
func shell(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("/bin/sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = CleanEnv()
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

// newRepo makes a repository with the files a, b and c, out of reach of the user's config.
func newRepo(t *testing.T) Repo {
	t.Helper()
	home := realPath(t.TempDir())
	t.Setenv("HOME", home)
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(home, "gitconfig"))
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	shell(t, home, `git config --global user.name Test; git config --global user.email test@example.org
		git init -q app; cd app; for f in a b c; do echo $f > $f; done; git add .; git commit -qm first`)
	r, err := discover(t.Context(), filepath.Join(home, "app"))
	must(t, err)
	return r
}

func recordNothing(Worktree) error { return nil }

func add(t *testing.T, r Repo) Worktree {
	t.Helper()
	w, err := r.AddWorktree(t.Context(), "w", "HEAD", recordNothing)
	must(t, err)
	return w
}

func plan(t *testing.T, r Repo) Worktree {
	t.Helper()
	w, err := r.planWorktree(t.Context(), "w", "HEAD")
	must(t, err)
	return w
}

// addPartly stops where a checkout that was killed after its first file would.
func addPartly(t *testing.T, r Repo) Worktree {
	t.Helper()
	w := plan(t, r)
	must(t, r.register(t.Context(), w))
	shell(t, w.Path, "echo a > a")
	return w
}

// addWithoutID makes a worktree as a format 1 hub recorded it.
func addWithoutID(t *testing.T, r Repo) Worktree {
	t.Helper()
	w := plan(t, r)
	w.ID = ""
	shell(t, r.Root, "git worktree add -q -b parley/w .parley/worktrees/w")
	return w
}

func wantUnsaved(t *testing.T, w Worktree, want ...string) {
	t.Helper()
	got, err := w.Unsaved(t.Context())
	must(t, err)
	if !slices.Equal(got, want) {
		t.Fatalf("unsaved: got %q, want %q", got, want)
	}
}

func remove(t *testing.T, w Worktree) {
	t.Helper()
	removed, err := w.Remove(t.Context())
	must(t, err)
	if removed.KeptBranch {
		t.Fatal("the branch was kept")
	}
}

func wantNoTrace(t *testing.T, r Repo) {
	t.Helper()
	left := shell(t, r.Root, `git branch --list 'parley/*'; ls -A . .git | grep -e parley -e worktrees || true`)
	if left != "" {
		t.Fatalf("left behind:\n%s", left)
	}
}

func waitFor(t *testing.T, path string) {
	t.Helper()
	deadline := time.Now().Add(20 * time.Second)
	for !exists(path) {
		if time.Now().After(deadline) {
			t.Errorf("%s never appeared", path)
			return
		}
		time.Sleep(5 * time.Millisecond)
	}
}

func TestRecordComesFirstAndUnderTheLock(t *testing.T) {
	r := newRepo(t)
	refused := errors.New("the hub is full")
	_, err := r.AddWorktree(t.Context(), "w", "HEAD", func(w Worktree) error {
		wantNoTrace(t, r)
		if _, err := TryLock(r.Common); err == nil {
			t.Errorf("another command could take %s", w.Branch)
		}
		return refused
	})
	if !errors.Is(err, refused) {
		t.Fatalf("got %v", err)
	}
	wantNoTrace(t, r)
}

func TestRemoveFinishesWhatWasInterrupted(t *testing.T) {
	tests := []struct {
		name string
		make func(*testing.T, Repo) Worktree
		then string // a script for the main checkout
	}{
		{"only recorded", plan, ""},
		{"half registered", addPartly, "rm .parley/worktrees/w/a .parley/worktrees/w/.git .git/worktrees/w/HEAD .git/worktrees/w/gitdir"},
		{"half checked out", addPartly, "touch .git/worktrees/w/index.lock"},
		{"complete", add, ""},
		{"directory gone", add, "rm -r .parley"},
		{"removed by git", add, "git worktree remove .parley/worktrees/w"},
		{"read-only directory", add, "mkdir -p .parley/worktrees/w/d/e; chmod 500 .parley/worktrees/w/d"},
		{"no id", addWithoutID, ""},
		{"no id, half checked out", addWithoutID, "echo initializing > .git/worktrees/w/locked; rm .git/worktrees/w/index .parley/worktrees/w/c"},
		{"half removed", func(t *testing.T, r Repo) Worktree {
			w := add(t, r)
			must(t, w.moveToTrash(t.Context(), w.trashEntry()))
			shell(t, w.trashEntry().files(), "rm .git a")
			return w
		}, ""},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			r := newRepo(t)
			w := test.make(t, r)
			shell(t, r.Root, test.then)
			for range 2 {
				wantUnsaved(t, w)
				remove(t, w)
				wantNoTrace(t, r)
			}
		})
	}
}

func TestOnlyAnInterruptedCheckoutExcusesMissingFiles(t *testing.T) {
	partial := addPartly(t, newRepo(t))
	shell(t, partial.Path, "echo edited > b; touch new")
	wantUnsaved(t, partial, "b", "new")

	complete := add(t, newRepo(t))
	shell(t, complete.Path, "rm b")
	wantUnsaved(t, complete, "b")
}

func TestRemoveLeavesWhatAnotherMade(t *testing.T) {
	tests := []struct {
		name          string
		first, second func(*testing.T, Repo) Worktree
	}{
		{"another unit's", plan, add},
		{"another unit's, half made", plan, addPartly},
		{"a person's", plan, addWithoutID},
		{"a later one, for a record with no id", func(t *testing.T, r Repo) Worktree {
			w := plan(t, r)
			w.ID = ""
			return w
		}, add},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			r := newRepo(t)
			stale := test.first(t, r)
			other := test.second(t, r)
			shell(t, other.Path, "touch work")
			wantUnsaved(t, stale)
			remove(t, stale)
			wantUnsaved(t, other, "work")

			shell(t, r.Root, "git worktree remove -f -f .parley/worktrees/w")
			remove(t, stale)
			shell(t, r.Root, "git rev-parse --verify parley/w")
		})
	}
}

func TestRemoveLeavesAWorktreeThatAPersonLockedOrMoved(t *testing.T) {
	r := newRepo(t)
	w := add(t, r)
	shell(t, r.Root, "git worktree lock .parley/worktrees/w")
	if _, err := w.Remove(t.Context()); err == nil || !w.Exists() {
		t.Fatalf("a locked worktree was removed: %v", err)
	}
	shell(t, r.Root, "git worktree unlock .parley/worktrees/w; git worktree move .parley/worktrees/w ../mine")
	removed, err := w.Remove(t.Context())
	must(t, err)
	if !removed.KeptBranch || shell(t, r.Root, "git -C ../mine branch --show-current") != w.Branch {
		t.Fatal("the moved worktree lost its branch")
	}
}

func TestAWorktreeWhoseRepositoryIsGone(t *testing.T) {
	r := newRepo(t)
	w := add(t, r)
	must(t, os.RemoveAll(r.Common))
	if _, err := w.Unsaved(t.Context()); !errors.Is(err, ErrOrphaned) {
		t.Errorf("Unsaved: %v", err)
	}
	if _, err := w.Remove(t.Context()); !errors.Is(err, ErrOrphaned) {
		t.Errorf("Remove: %v", err)
	}
	shell(t, w.Path, "cat a b c")

	must(t, os.RemoveAll(r.Root))
	wantUnsaved(t, w)
	remove(t, w)
}

func TestRelocate(t *testing.T) {
	tests := []struct {
		name, then, from string
		make             func(*testing.T, Repo) Worktree
	}{
		{"renamed", "", "", add},
		{"already repaired", "git worktree repair .parley/worktrees/w", "", add},
		{"from inside the worktree", "", ".parley/worktrees/w", add},
		{"no id", "", "", addWithoutID},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			r := newRepo(t)
			w := test.make(t, r)
			shell(t, w.Path, "touch work")
			if _, ok := w.Relocate(t.Context(), r.Root); ok {
				t.Fatal("it was relocated before it had moved")
			}
			root := r.Root + "-renamed"
			must(t, os.Rename(r.Root, root))
			shell(t, root, test.then)

			stranger := w
			stranger.ID = "another"
			if _, ok := stranger.Relocate(t.Context(), root); ok {
				t.Fatal("another record took the worktree")
			}
			moved, ok := w.Relocate(t.Context(), filepath.Join(root, test.from))
			if !ok || moved.From != root {
				t.Fatalf("got %+v, %t", moved, ok)
			}
			wantUnsaved(t, moved, "work")
			shell(t, moved.Path, "rm work")
			remove(t, moved)
			wantNoTrace(t, Repo{Root: root})
		})
	}
}

// slowFilter has git write a, and then wait at b. It makes the file "waiting" in the home directory, and goes on once "go" is there.
const slowFilter = `git config filter.slow.smudge 'touch ~/waiting; for i in $(seq 200); do test -e ~/go || sleep 0.1; done; cat'
	git config filter.slow.clean cat; echo 'b filter=slow' > .git/info/attributes`

func TestAnInterruptedAddLeavesNothing(t *testing.T) {
	r := newRepo(t)
	shell(t, r.Root, slowFilter)
	defer shell(t, r.Root, "touch ~/go")
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		waitFor(t, filepath.Join(os.Getenv("HOME"), "waiting"))
		cancel()
	}()
	w, err := r.AddWorktree(ctx, "w", "HEAD", recordNothing)
	if !errors.Is(err, context.Canceled) || !w.IsZero() {
		t.Fatalf("got %+v, %v", w, err)
	}
	wantNoTrace(t, r)
}

func TestRemoveWhileGitIsStillCheckingOut(t *testing.T) {
	r := newRepo(t)
	shell(t, r.Root, slowFilter)
	w := plan(t, r)
	must(t, r.register(t.Context(), w))
	done := make(chan error)
	go func() { done <- r.populate(t.Context(), w) }()
	waitFor(t, filepath.Join(os.Getenv("HOME"), "waiting"))
	remove(t, w)
	shell(t, r.Root, "touch ~/go")
	if err := <-done; err == nil {
		t.Error("the checkout succeeded in a removed worktree")
	}
	wantNoTrace(t, r)
}

func TestAHooksBackgroundChildHoldsNothing(t *testing.T) {
	for _, hook := range []string{"post-checkout", "reference-transaction", "post-index-change"} {
		t.Run(hook, func(t *testing.T) {
			r := newRepo(t)
			shell(t, r.Root, `mkdir .git/own-hooks; git config core.hooksPath "$PWD/.git/own-hooks"; cd .git/own-hooks
				printf '#!/bin/sh\nsleep 60 &\necho $! >> ~/children\n' > `+hook+"; chmod +x *")
			defer shell(t, r.Root, "kill $(cat ~/children)")
			began := time.Now()
			remove(t, add(t, r))
			if took := time.Since(began); took > 30*time.Second {
				t.Fatalf("it took %s", took)
			}
		})
	}
}

func TestTheWaitForTheLockEndsWithItsContext(t *testing.T) {
	r := newRepo(t)
	lock, err := TryLock(r.Common)
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := r.AddWorktree(ctx, "w", "HEAD", recordNothing); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("got %v", err)
	}
	lock.Release()
	remove(t, add(t, r)) // The wait that was given up must not keep the lock.
}

func TestLargeFilesAreStreamed(t *testing.T) {
	r := newRepo(t)
	shell(t, r.Root, `echo dev.db | tee .git/info/exclude > .worktreeinclude; head -c 33554432 /dev/zero > dev.db`)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	w := add(t, r)
	wantUnsaved(t, w)
	tree := shell(t, r.Root, "git add -f dev.db; git write-tree")
	isPlaintext, err := r.isPlaintext(t.Context(), tree, "dev.db", cryptFilter)
	must(t, err)
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 16<<20 || !isPlaintext {
		t.Fatalf("allocated %d bytes; plaintext: %t", allocated, isPlaintext)
	}
}
