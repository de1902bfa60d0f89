package git

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// planting begins a script that writes only what a sandboxed worker may.
const planting = `admin=$(git rev-parse --absolute-git-dir)
	program() { mkdir -p "$(dirname "$1")"; printf '#!/bin/sh\ntouch ~/ran; cat\n' >"$1"; chmod +x "$1"; }
	touch -t 200101010101 a; echo work >made
	`

func withholdsNothing(string) bool { return false }

func wantNothingRan(t *testing.T, step string) {
	t.Helper()
	if os.Remove(filepath.Join(os.Getenv("HOME"), "ran")) == nil {
		t.Errorf("%s ran the worker's program", step)
	}
}

func TestReadingAndClosingRunNothingOfTheWorkers(t *testing.T) {
	for name, c := range map[string]struct{ before, work string }{
		"its own settings": {"git config extensions.worktreeConfig true", `program ~/p; echo '* filter=p' >.gitattributes; echo edit >b
			for key in filter.p.clean filter.p.smudge core.fsmonitor; do git config --worktree $key ~/p; done`},
		"the user's settings": {
			`printf '#!/bin/sh\ncat\n' >p; chmod +x p; echo '[abz] filter=p' >.gitattributes; echo z >z` + commitAll + `
			git config filter.p.clean ./p; git config filter.p.smudge ./p; git config core.hooksPath hooks`,
			"program p; program hooks/reference-transaction; program hooks/post-index-change; echo edit >z",
		},
		"a repository inside": {"", `git init -q in; cd in; echo a >a; git add a; git commit -qm a; cd ..; git add in 2>&-; git commit -qm in
			program in/.git/p; git -C in config filter.p.clean .git/p; echo '* filter=p' >in/.git/info/attributes; touch -t 200101010101 in/a`},
		"another repository": {"", `git clone -q --bare . ~/other; program ~/other/hooks/reference-transaction
			echo ~/other >"$admin/commondir"`},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRepo(t)
			shell(t, r.Root, c.before)
			w := add(t, r)
			shell(t, w.Path, planting+c.work+"\nrm -f ~/ran")

			summary, err := w.Summary(t.Context())
			must(t, err)
			wantNothingRan(t, "Summary")
			patch, err := w.DiffUncommitted(t.Context(), DiffOptions{Form: Patch})
			must(t, err)
			wantNothingRan(t, "DiffUncommitted")
			unsaved, err := w.Unsaved(t.Context())
			must(t, err)
			wantNothingRan(t, "Unsaved")
			if !summary.Dirty || !strings.Contains(patch, "+work") || !slices.Contains(unsaved, "made") {
				t.Errorf("got %v, %q and the patch:\n%s", summary, unsaved, patch)
			}
			ref, err := w.Rescue(t.Context())
			must(t, err)
			wantNothingRan(t, "Rescue")
			shell(t, r.Root, "git show "+ref+":made")
			shell(t, w.Path, "echo later >b")
			_, err = w.Remove(t.Context())
			must(t, err)
			wantNothingRan(t, "Remove")
		})
	}
}

func TestTheUsersFilterStillShowsAFileToBeUnchanged(t *testing.T) {
	r := newRepo(t)
	shell(t, r.Root, `git config filter.up.smudge 'tr a-z A-Z'; git config filter.up.clean 'tr A-Z a-z'
		echo 'a filter=up' >.gitattributes`+commitAll)
	w := add(t, r)
	shell(t, w.Path, "grep -q A a; touch -t 200101010101 a")
	summary, err := w.Summary(t.Context())
	must(t, err)
	unsaved, err := w.Unsaved(t.Context())
	must(t, err)
	if summary.Dirty || len(unsaved) > 0 {
		t.Fatalf("got %v and %q", summary, unsaved)
	}
}

func TestAFilterThatIsGivenThePathHidesNoEdit(t *testing.T) {
	for name, c := range map[string]struct {
		clean, work string
		unsaved     bool
	}{
		"it opens an edited file":    {clean: "tr A-Z a-z <%f", work: "echo X >a", unsaved: true},
		"it opens an unchanged file": {clean: "tr A-Z a-z <%f"},
		"it reads an edited file":    {clean: "test %f = a && tr A-Z a-z # a comment", work: "echo X >a", unsaved: true},
		"it reads a file that only the user has edited": {
			clean: "test %f = a && tr A-Z a-z # a comment", work: "echo X >../../../a",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRepo(t)
			shell(t, r.Root, "git config filter.up.smudge 'tr a-z A-Z'; git config filter.up.clean '"+c.clean+`'
				echo A >a; echo 'a filter=up' >.gitattributes`+commitAll)
			w := add(t, r)
			shell(t, w.Path, "test -f ../../../a\n"+c.work+"\ntouch -t 200101010101 a")
			unsaved, err := w.Unsaved(t.Context())
			must(t, err)
			if slices.Contains(unsaved, "a") != c.unsaved {
				t.Fatalf("got %q", unsaved)
			}
			if !c.unsaved {
				return
			}
			ref, err := w.Rescue(t.Context())
			must(t, err)
			if saved := shell(t, r.Root, "git show "+ref+":a"); !strings.EqualFold(saved, "x") {
				t.Fatalf("it saved %q", saved)
			}
		})
	}
}

func TestARescueStoresNoPlaintextIfAFilterFails(t *testing.T) {
	r := newRepo(t)
	shell(t, r.Root, "git config filter.sops.clean 'tr a-z b-za <%f'; echo 'new filter=sops' >.gitattributes"+commitAll)
	w := add(t, r)
	shell(t, w.Path, "echo plain >new")
	if ref, err := w.Rescue(t.Context()); err == nil && shell(t, r.Root, "git show "+ref+":new") == "plain" {
		t.Fatal("it saved the plaintext")
	}
}

func TestACommitTakesNoSettingFromTheWorker(t *testing.T) {
	r := newRepo(t)
	shell(t, r.Root, "git config extensions.worktreeConfig true")
	w := add(t, r)
	shell(t, w.Path, planting+"program hooks/pre-commit; git config --worktree core.hooksPath hooks")
	_, err := w.CommitAll(t.Context(), "work", withholdsNothing)
	wantNothingRan(t, "CommitAll")
	if err == nil || !strings.Contains(err.Error(), "core.hookspath") {
		t.Fatalf("got %v", err)
	}
}

func TestUnreviewedWorkIsCommittedInAnOrdinaryCheckout(t *testing.T) {
	for name, c := range map[string]struct{ before, work string }{
		"a setting that the user's checkout has": {before: "git config extensions.worktreeConfig true; git config --worktree pull.rebase true"},
		"a link to git-crypt's keys":             {work: `ln -s ../../git-crypt "$admin/git-crypt"`},
		"a sparse and partial clone": {before: `mkdir d; echo x >d/.gitignore; echo 'y -text' >d/.gitattributes` + commitAll + `
			git config uploadpack.allowFilter true; cd ..; mv app source; git clone -q --sparse --filter=blob:none "file://$PWD/source" app`},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRepo(t)
			shell(t, r.Root, c.before)
			w := add(t, r)
			shell(t, w.Path, planting+c.work)
			committed, err := w.CommitUnreviewed(t.Context(), "work", withholdsNothing)
			must(t, err)
			shell(t, r.Root, "git show "+committed.Head+":made")
		})
	}
}

func TestRemovingAGrandchildRunsNothingOfItsParents(t *testing.T) {
	r := newRepo(t)
	shell(t, r.Root, "git config core.hooksPath hooks")
	parent, err := discover(t.Context(), add(t, r).Path)
	must(t, err)
	w := add(t, parent)
	shell(t, parent.Root, planting+"program hooks/reference-transaction")
	removeKeeping(t, w)
	wantNothingRan(t, "Remove")
}

func TestAWorkerCannotChooseWhatItsNextSandboxMayWrite(t *testing.T) {
	for name, gitDir := range map[string]string{"the repository's own": "", "a worktree of the user's": "/worktrees/mine"} {
		t.Run(name, func(t *testing.T) {
			r := newRepo(t)
			w := add(t, r)
			shell(t, r.Root, "git worktree add -q ../mine")
			shell(t, w.Path, planting+`echo other >"$admin/`+idFile+`"; echo 'gitdir: `+r.Common+gitDir+"' >.git")
			if dirs, err := w.Writable(t.Context()); !errors.Is(err, ErrOrphaned) {
				t.Fatalf("it may write %q, with the error %v", dirs, err)
			}
		})
	}
}
