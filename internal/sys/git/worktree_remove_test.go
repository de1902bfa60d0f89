package git

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// removeKeeping removes a worktree, and requires that exactly these of its paths are kept.
func removeKeeping(t *testing.T, w Worktree, want ...string) Removed {
	t.Helper()
	removed, err := w.Remove(t.Context())
	must(t, err)
	if !slices.Equal(removed.Kept, want) || w.Exists() {
		t.Fatalf("kept %q, want %q; the worktree exists: %t", removed.Kept, want, w.Exists())
	}
	return removed
}

const (
	commitAll   = "; git add -A; git commit -qm more"
	ignoreDeps  = "echo node_modules >.gitignore" + commitAll
	lossyFilter = `git config filter.strip.clean 'sed /output/d'; git config filter.strip.smudge cat; echo 'b filter=strip' >.gitattributes`
)

func TestRemoveKeepsOnlyWhatExistsNowhereElse(t *testing.T) {
	for _, c := range []struct{ name, before, work, kept string }{
		{"committed work", "", "echo x >a; ln -s b link; git add .; git commit -qm 'a  message'; git branch merged", ""},
		{"converted line endings", "echo '* eol=crlf' >.gitattributes" + commitAll, `printf 'x\r\n' >b`, "b"},
		{"a filter", `git config filter.up.smudge 'tr a-z A-Z'; git config filter.up.clean 'tr A-Z a-z'
			echo '[ab] filter=up' >.gitattributes` + commitAll, "grep -q A a", ""},
		{"what a filter drops", lossyFilter + commitAll, "echo output >>b; git add b", "b"},
		{"index flags", "", "git update-index --assume-unchanged a; git update-index --skip-worktree b c; echo x | tee a >b", "a b"},
		{"a sparse checkout", "mkdir d e; touch d/f e/f" + commitAll + "; git sparse-checkout set d", "test ! -e e", ""},
		{"included files", `mkdir -p v/lib; ln -s lib v/lib64; echo 1 | tee v/edited v/same v/orphan >v/older
			echo v | tee .gitignore >.worktreeinclude` +
			commitAll, "echo 2 | tee v/edited >../../../v/older; rm ../../../v/orphan", "v/edited v/orphan"},
		{
			"dependencies that its origin has", ignoreDeps + "; mkdir -p node_modules/p; echo x | tee node_modules/p/i >node_modules/p/edited",
			"cp -R ../../../node_modules .; cd node_modules; ln -s p q; echo y >p/edited; echo {} >.package-lock.json", "node_modules/p/edited",
		},
		{"many edits during an installation", ignoreDeps, `mkdir -p node_modules/p; cd node_modules
			for n in 0 1 2 3 4 5 6 7 8 9; do echo mine >p/$n; done; touch .package-lock.json`, "node_modules/p/"},
		{"links to a store", ignoreDeps + "; echo x >../store", `mkdir -p node_modules/p; cd node_modules/p
			ln ../../../../../../store a; ln a b`, ""},
		{
			"a Python package", "echo env >.gitignore" + commitAll, `d=env/lib/python3/site-packages; mkdir -p $d/a-1.dist-info; touch env/pyvenv.cfg
			cd $d; echo x >a.py; echo y >b.py; printf '%s,sha256=c8s4WKaHqElMozIwUwFigvPa051Cz2LKTnndoqrH2aw,2\n' a.py b.py >a-1.dist-info/RECORD`,
			"env/lib/python3/site-packages/b.py",
		},
		{
			"files in a cache", "printf 'target\n.mypy_cache' >.gitignore" + commitAll, `mkdir -p target/debug .mypy_cache
			echo x | tee target/.rustc_info.json target/debug/app.db .mypy_cache/a.meta.json >.mypy_cache/notes; printf '\177ELF' >target/debug/app`,
			".mypy_cache/notes target/debug/app.db",
		},
		{"dependencies that git does not ignore", "", "mkdir -p node_modules/p; echo x >node_modules/p/i", "node_modules/"},
		{"a cache that ignores itself", "", `mkdir -p .ruff_cache/0; echo '*' >.ruff_cache/.gitignore; echo x >.ruff_cache/0/12345678
			chmod 500 .ruff_cache/0`, ""},
		{
			"repositories among dependencies", ignoreDeps, "mkdir node_modules; cd node_modules; git init -q p; git init -q --bare q; touch p/i",
			"node_modules/",
		},
		{"a repository that is test data", "git init -q --bare t; touch t/objects/x" + commitAll, "", ""},
		{"a link to the user's files", "", "ln -s ../../.. up; mkfifo pipe", "up"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRepo(t)
			shell(t, r.Root, c.before)
			w := add(t, r)
			shell(t, w.Path, c.work)
			removed := removeKeeping(t, w, strings.Fields(c.kept)...)
			if c.kept == "" && removed.Trash != "" {
				t.Fatalf("the trash has:\n%s", shell(t, removed.Trash, "find ."))
			}
			shell(t, r.Root, "cat a b c")
		})
	}
}

func TestInnerRepositoriesStillWorkInTheTrash(t *testing.T) {
	r := newRepo(t)
	shell(t, r.Root, "git clone -q . ../lib; git -c protocol.file.allow=always submodule add -q ../lib lib"+commitAll)
	w := add(t, r)
	shell(t, w.Path, `git -c protocol.file.allow=always submodule update -q --init; git worktree add -q inner
		for dir in lib inner; do echo $dir >$dir/a; git -C $dir add a; done`)
	removed := removeKeeping(t, w, "inner/", "lib/")
	shell(t, r.Root, "git worktree prune")
	if got := shell(t, removed.Trash, "for dir in lib inner; do git -C files/$dir status -s; done"); got != "M  a\nM  a" {
		t.Fatalf("got %q", got)
	}
}

func TestAnInterruptedSiftIsFinished(t *testing.T) {
	r := newRepo(t)
	shell(t, r.Root, "echo target >.gitignore"+commitAll)
	w := add(t, r)
	shell(t, w.Path, "mkdir -p target/debug; touch target/.rustc_info.json target/debug/app notes")
	entry := w.trashEntry()
	must(t, w.moveToTrash(t.Context(), entry))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := w.sift(ctx, entry, entry.inventory()); err == nil {
		t.Fatal("an interrupted sift succeeded")
	}
	shell(t, entry.files(), "rm .gitignore target/.rustc_info.json; mkdir ../../../../worktrees; mv ../git ../../../../worktrees/w")
	removeKeeping(t, w, "notes")
	removeKeeping(t, w, "notes")
}

func TestWorktreesOnAnotherFileSystem(t *testing.T) {
	r := newRepo(t)
	disk, err := os.MkdirTemp("/dev/shm", "")
	if err != nil {
		t.Skip("there is no second file system:", err)
	}
	defer os.RemoveAll(disk)
	shell(t, r.Root, "mkdir .parley; ln -s "+disk+" .parley/worktrees")
	if removed := removeKeeping(t, add(t, r)); removed.Trash != "" {
		t.Fatalf("a clean worktree left %s", removed.Trash)
	}
	w := add(t, r)
	shell(t, w.Path, "echo four >notes")
	shell(t, removeKeeping(t, w, "notes").Trash, "grep four files*/notes")
	emptied, err := trashOf(r.Common).Empty(t.Context())
	must(t, err)
	if left := shell(t, r.Root, "ls .parley; find .parley/worktrees/ -name notes"); left != "worktrees" || emptied != (TrashSize{1, 5}) {
		t.Fatalf("deleted %v, and left %q", emptied, left)
	}
}

func TestMountsAreLeftAlone(t *testing.T) {
	r := newRepo(t)
	shell(t, r.Root, "mkdir -p node_modules/p ../data; touch node_modules/p/i ../data/set; "+ignoreDeps)
	w := add(t, r)
	shell(t, w.Path, "mkdir node_modules data")
	for from, to := range map[string]string{"node_modules": "node_modules", "../data": "data", "a": "a"} {
		if output, err := exec.Command("mount", "--bind", filepath.Join(r.Root, from), filepath.Join(w.Path, to)).CombinedOutput(); err != nil {
			t.Skipf("nothing can be mounted: %s", output)
		}
		defer shell(t, r.Root, "umount "+filepath.Join(w.trashEntry().files(), to)+" || umount "+filepath.Join(w.Path, to))
	}
	removeKeeping(t, w, "a", "data/", "node_modules/")
	if _, err := trashOf(r.Common).Empty(t.Context()); err == nil {
		t.Error("the trash was said to be empty")
	}
	shell(t, r.Root, "cat a node_modules/p/i ../data/set")
}

func TestTheTrashIsPrivateAndEmptiesOnlyItsOwn(t *testing.T) {
	r := newRepo(t)
	w := add(t, r)
	shell(t, w.Path, "git init -q inner; touch inner/f; chmod 500 inner; ln -s "+r.Root+" link")
	removed := removeKeeping(t, w, "inner/", "link")
	if mode := shell(t, removed.Trash, "mkdir ../mine; ls -ld ."); !strings.HasPrefix(mode, "drwx------") {
		t.Errorf("others may read the trash: %s", mode)
	}
	_, err := trashOf(r.Common).Empty(t.Context())
	must(t, err)
	if left := shell(t, r.Root, "ls .git/parley/trash; cat a"); left != "mine\na" {
		t.Fatalf("left %q", left)
	}
}

func TestEveryAttemptNamesItsOwnRescue(t *testing.T) {
	r := newRepo(t)
	w := add(t, r)
	shell(t, w.Path, "echo work >notes")
	saved, err := w.Rescue(t.Context())
	must(t, err)
	for range 2 {
		if removed := removeKeeping(t, w); removed.Saved != saved || saved == "" {
			t.Fatalf("named %q, want %q", removed.Saved, saved)
		}
	}
	namesake := add(t, r)
	shell(t, namesake.Path, "echo work >notes")
	if removed := removeKeeping(t, namesake, "notes"); removed.Saved != "" {
		t.Fatalf("named %s, which is another worktree's", removed.Saved)
	}
}

func TestAFailedAddNamesTheTrash(t *testing.T) {
	r := newRepo(t)
	shell(t, r.Root, `mkdir -p .git/hooks; cd .git/hooks; printf '#!/bin/sh\necho x >log; exit 1' >post-checkout; chmod +x post-checkout`)
	_, err := r.AddWorktree(t.Context(), "w", "HEAD", recordNothing)
	if err == nil || !strings.Contains(err.Error(), "is kept in "+string(trashOf(r.Common))) {
		t.Fatalf("got %v", err)
	}
}

func TestRemoveWithSHA256(t *testing.T) {
	home := filepath.Dir(newRepo(t).Root)
	shell(t, home, "git init -q --object-format=sha256 new; cd new; echo a | tee a >b"+commitAll)
	r, err := discover(t.Context(), filepath.Join(home, "new"))
	must(t, err)
	w := add(t, r)
	shell(t, w.Path, "echo undone >a"+commitAll+"; git reset -q --hard HEAD~; echo edited >b")
	removeKeeping(t, w, "b")
	if !bytes.Contains(everyByte(t, r, r.Root), []byte("undone")) {
		t.Fatal("a commit was lost")
	}
}

func TestWorktreesNeverNest(t *testing.T) {
	for name, layout := range map[string]string{
		"beside a bare repository": "git clone -q --bare app p/.bare; cd p; echo 'gitdir: .bare' >.git; git worktree add -q main",
		"a bare repository":        "git clone -q --bare app p.git; git -C p.git worktree add -q ../p/main",
		"a separate git directory": "git clone -q --separate-git-dir p.git app p/main",
	} {
		t.Run(name, func(t *testing.T) {
			home := filepath.Dir(newRepo(t).Root)
			shell(t, home, layout)
			main, err := discover(t.Context(), filepath.Join(home, "p/main"))
			must(t, err)
			parent := add(t, main)
			inParent, err := discover(t.Context(), parent.Path)
			must(t, err)
			child := add(t, inParent)
			isInLinked := main.Dir != main.Common && strings.HasPrefix(parent.Path, main.Root+"/")
			if isInLinked || filepath.Dir(child.Path) != filepath.Dir(parent.Path) {
				t.Fatalf("%s has the worktree %s, which has %s", main.Root, parent.Path, child.Path)
			}
			removeKeeping(t, parent)
			removeKeeping(t, child)
		})
	}
}

func TestWhatSetupInstalledLeavesNothing(t *testing.T) {
	packages := 20
	if os.Getenv("PARLEY_REPEATS") == "full" {
		packages = 1000
	}
	r := newRepo(t)
	shell(t, r.Root, ignoreDeps)
	w := add(t, r)
	for p := range packages {
		dir := filepath.Join(w.Path, "node_modules", fmt.Sprint(p))
		must(t, os.MkdirAll(dir, 0o777))
		for file := range 100 {
			must(t, os.WriteFile(filepath.Join(dir, fmt.Sprint(file)), []byte("code"), 0o666))
		}
	}
	shell(t, w.Path, "touch node_modules/.package-lock.json")
	must(t, w.RecordSetup(t.Context()))
	if removed := removeKeeping(t, w); !slices.Equal(removed.Rebuildable, []string{"node_modules/"}) {
		t.Fatalf("got %+v", removed)
	}
	wantNoTrace(t, r)
}

func TestWhatWasEditedAfterSetupIsKept(t *testing.T) {
	r := newRepo(t)
	shell(t, r.Root, ignoreDeps)
	w := add(t, r)
	shell(t, w.Path, "mkdir -p node_modules/p; cd node_modules/p; echo x | tee same >edited")
	must(t, w.RecordSetup(t.Context()))
	shell(t, w.Path, "cd node_modules/p; echo y >>edited; echo z >new; ln new twin")
	removed, err := w.Remove(t.Context())
	must(t, err)
	if left := shell(t, removed.Trash, "cat files/node_modules/p/*"); left != "x\ny\nz" {
		t.Fatalf("left %q", left)
	}
}

// everyByte gives what is in the files and symlinks under dir, and in the repositories there. It
// first makes git forget what no ref of r's reaches, and then has it read the packs in the trash.
func everyByte(t *testing.T, r Repo, dir string) []byte {
	t.Helper()
	shell(t, r.Root, `git worktree prune; git reflog expire --expire=now --all; git prune
		for pack in .git/parley/trash/*/*.pack; do [ ! -e "$pack" ] || git unpack-objects -q <"$pack"; done`)
	var all bytes.Buffer
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		must(t, err)
		switch {
		case entry.Name() == "objects":
			all.WriteString(shell(t, path, "git --git-dir=.. --work-tree=. cat-file --batch --batch-all-objects"))
			return fs.SkipDir
		case entry.Type().IsRegular():
			content, err := os.ReadFile(path)
			must(t, err)
			all.Write(content)
		case entry.Type() == fs.ModeSymlink:
			all.WriteString(checksum(path))
		}
		return nil
	}))
	return all.Bytes()
}

func TestRescueInASparseCheckout(t *testing.T) {
	r := newRepo(t)
	shell(t, r.Root, "mkdir d e; touch d/f e/.gitignore"+commitAll+"; git sparse-checkout set --sparse-index d")
	w := add(t, r)
	shell(t, w.Path, "echo work >d/new")
	saved, err := w.Rescue(t.Context())
	must(t, err)
	shell(t, r.Root, "git show "+saved+":d/new "+saved+":e/.gitignore")
	removeKeeping(t, w)
}

func TestWhatCannotBeReadIsNotLost(t *testing.T) {
	r := newRepo(t)
	w := add(t, r)
	defer makeDirsWritable(r.Root)
	shell(t, w.Path, "mkdir shut; echo one >shut/f; echo two >a; chmod 0 shut a; chmod 500 .")
	removed := removeKeeping(t, w, "a", "shut/")
	shell(t, removed.Trash, "chmod -R u+rwX .; grep one files/shut/f; grep two files/a")
}
