package git

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func surveyOne(t *testing.T, w Worktree, cache string) Standing {
	t.Helper()
	standing := Survey(t.Context(), []Worktree{w}, cache)[0]
	if standing == nil || standing.Comparison == nil {
		t.Fatalf("the survey gave %+v", standing)
	}
	return *standing
}

// scripts run in a worktree. save commits there, and main runs a script in the main checkout.
const surveyShell = `save() { git add -A; git commit -qm "$1"; }; main() { (cd ../../..; eval "$1"); }
	target=$(main 'git branch --show-current'); `

func TestSurveyComparesWithTheTarget(t *testing.T) {
	const longFile = `main 'seq 20 > n; save n'; git merge -q $target; `
	for _, c := range []struct{ name, script, want string }{
		{"no work", `main 'echo 2 > a; save m'`, "0 +0 -0 [] []"},
		{"it has only followed", `main 'echo 2 > a; save m'; git merge -q $target`, "0 +0 -0 [] []"},
		{"it has only rebased", `main 'echo 2 > a; save m'; git rebase -q $target`, "0 +0 -0 [] []"},
		{"work that it dropped", `echo 2 > b; save w; main 'echo 2 > a; save m'; git reset -q --hard $target`, "0 +0 -0 [] []"},
		{"ahead", `echo 2 >> b; save w; git mv c d; save w; echo new > e`, "2 +1 -0 [] [b c d e]"},
		{"merged", `echo 2 > b; save w; main 'git merge -q parley/w'`, "0 +0 -0 [] [] merged"},
		{
			"rebased and merged", `echo 2 > b; save w; main 'echo 2 > a; save m'; git rebase -q $target; main 'git merge -q parley/w'`,
			"0 +0 -0 [] [] merged",
		},
		{"squashed", `echo 2 > b; save w; main 'git merge -q --squash parley/w; save m'`, "1 +1 -1 [] [] merged"},
		{"more since the merge", `echo 2 > b; save w; main 'git merge -q parley/w'; echo 2 > c; save w`, "1 +1 -1 [] [c]"},
		{"conflicts", `echo 2 | tee a b > 'x y'; save w; main 'echo 3 | tee a > "x y"; rm b; save m'`, "1 +3 -2 [a b x y] [a b x y]"},
		{"lines apart", longFile + `seq 0 20 > n; save w; main 'seq 21 > n; save m'`, "1 +1 -0 [] [n]"},
		{"lines side by side", longFile + `seq 20 | sed 5d > n; save w; main 'seq 20 | sed 6d > n; save m'`, "1 +0 -1 [n] [n]"},
		{"an edit and a rename", longFile + `seq 21 > n; save w; main 'git mv n m; save m'`, "1 +1 -0 [] [n]"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := add(t, newRepo(t))
			cache := t.TempDir()
			surveyOne(t, w, cache)
			shell(t, w.Path, surveyShell+c.script)
			check := func(s Standing) {
				t.Helper()
				m := s.Comparison
				got := fmt.Sprintf("%d +%d -%d %v %v", m.Ahead, m.Insertions, m.Deletions, m.Conflicts, s.Touched())
				if m.Merged {
					got += " merged"
				}
				if got != c.want {
					t.Errorf("got %s, want %s", got, c.want)
				}
			}
			check(surveyOne(t, w, cache))
			unwritable := filepath.Join(w.Path, ".git", "below-a-file")
			t.Setenv("TMPDIR", unwritable)
			check(surveyOne(t, w, unwritable))
		})
	}
}

func TestAWorktreeRecordsItsTarget(t *testing.T) {
	r := newRepo(t)
	shell(t, r.Root, "git branch release; git tag v1; git switch -qc topic")
	for base, want := range map[string]string{"HEAD": "topic", "release": "release", "v1": "topic", "release~0": "topic"} {
		w, err := r.AddWorktree(t.Context(), "w", base, recordNothing)
		must(t, err)
		if w.Target != want {
			t.Errorf("from %s the target is %q, want %s", base, w.Target, want)
		}
	}
	shell(t, r.Root, "git switch -q --detach")
	w := add(t, r)
	shell(t, r.Root, "git switch -q release")
	if got := surveyOne(t, w, t.TempDir()).Target; w.Target != "" || got != "release" {
		t.Errorf("from a detached HEAD it recorded %q, and compares with %q", w.Target, got)
	}
}

func TestSurveyIsNeverStale(t *testing.T) {
	w := add(t, newRepo(t))
	shell(t, w.Path, surveyShell+`mkdir -p d/e out; echo out > .gitignore
		echo 1 | tee d/e/f out/junk > out/kept; git add -f out/kept; save w`)
	cache := t.TempDir()
	for _, step := range []struct {
		script string
		dirty  bool
	}{
		{`echo 22 > d/e/f`, true},
		{`git checkout -q .`, false},
		{`echo 22 > out/kept`, true},
		{`save w`, false},
		{`git update-ref refs/heads/parley/w HEAD~`, true},
		{`git reset -q --hard`, false},
		{`touch d/e/new`, true},
		{`git config --global core.excludesFile '~/ignore'`, true},
		{`echo new > ~/ignore`, false},
		{`echo > .gitignore; save w; git rm -q --cached a`, true},
	} {
		time.Sleep(2 * clockTick)
		surveyOne(t, w, cache)
		if surveyCache(cache).load(w).Checkout.Stamp == "" {
			t.Fatalf("before %s, nothing was kept", step.script)
		}
		shell(t, w.Path, surveyShell+step.script)
		if got := surveyOne(t, w, cache).Dirty; got != step.dirty {
			t.Fatalf("after %s, dirty is %v", step.script, got)
		}
	}
}

func TestSurveyRunsAndWritesNothing(t *testing.T) {
	r := newRepo(t)
	w := add(t, r)
	shell(t, w.Path, surveyShell+`echo '* merge=x diff=x filter=x' > .gitattributes; echo 2 > a; save w
		main "echo '* merge=x diff=x filter=x' > .gitattributes; echo 3 > a; save m"; touch -t 200001010000 b
		printf '#!/bin/sh\ntouch ~/ran; cat\n' > ~/program; chmod +x ~/program
		git config extensions.worktreeConfig true; git config --worktree filter.x.process ~/program; git config filter.x.required true
		for key in merge.x.driver diff.x.textconv diff.x.command diff.external filter.x.clean core.fsmonitor; do
			git config $key ~/program; git config --global $key ~/program
		done`)
	const listing = "find . -type f -exec cksum {} + | sort; ls ~"
	before := shell(t, r.Common, listing)
	for _, temporary := range []string{t.TempDir(), filepath.Join(w.Path, "a", "below-a-file")} {
		t.Setenv("TMPDIR", temporary)
		s := surveyOne(t, w, temporary)
		if s.Dirty || strings.Join(s.Comparison.Conflicts, " ") != "a" {
			t.Errorf("got %+v, %+v", s, s.Comparison)
		}
	}
	if after := shell(t, r.Common, listing); after != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
}
