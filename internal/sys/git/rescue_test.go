package git

import "testing"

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
