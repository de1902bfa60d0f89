package git

import (
	"bytes"
	"strings"
	"testing"
)

func TestRescueSavesTheSameWorkOnce(t *testing.T) {
	w := add(t, newRepo(t))
	rescueAfter := func(script string) string {
		shell(t, w.Path, script)
		ref, err := w.Rescue(t.Context())
		must(t, err)
		return ref
	}
	first := rescueAfter("echo one >new")
	if again := rescueAfter("true"); again != first {
		t.Fatalf("the same work was saved as %s and as %s", first, again)
	}
	seen := map[string]bool{first: true}
	for _, change := range []string{"git add new", "echo two >new", "git commit -q --only --allow-empty -m empty"} {
		ref := rescueAfter(change)
		if seen[ref] {
			t.Fatalf("after %s, the work was taken to be in %s already", change, ref)
		}
		seen[ref] = true
	}
}

func TestAnUnbornBranchIsSavedAndRemoved(t *testing.T) {
	for _, c := range []struct{ name, work, saved, kept string }{
		{"with no files", "git switch -q --orphan new", "", ""},
		{"with the old files", "git checkout -q --orphan new", ".gitignore a b c", ""},
		{"with new files", "git switch -q --orphan new; echo 1 >f; git add f; echo 2 | tee f >key", "f", "key"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRepo(t)
			shell(t, r.Root, "echo key >.gitignore"+commitAll)
			w := add(t, r)
			shell(t, w.Path, c.work)
			unsaved, err := w.Unsaved(t.Context())
			must(t, err)
			var saved string
			if len(unsaved) > 0 {
				ref, err := w.Rescue(t.Context())
				must(t, err)
				saved = shell(t, r.Root, "echo $(git ls-tree --name-only "+ref+")")
			}
			if saved != c.saved {
				t.Errorf("saved %q, want %q", saved, c.saved)
			}
			removed := removeKeeping(t, w, strings.Fields(c.kept)...)
			if removed.Trash != "" && shell(t, removed.Trash, "ls") != "files" {
				t.Errorf("the trash has:\n%s", shell(t, removed.Trash, "find ."))
			}
		})
	}
}

func TestCommitsFromBeforeAnUnbornBranchAreKept(t *testing.T) {
	r := newRepo(t)
	w := add(t, r)
	shell(t, w.Path, "git switch -q --detach; echo stranded >a"+commitAll+"; git switch -q --orphan new")
	removeKeeping(t, w)
	if !bytes.Contains(everyByte(t, r, r.Root), []byte("stranded")) {
		t.Fatal("a commit was lost")
	}
}
