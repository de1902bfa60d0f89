package gate

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestAPackageIsComparedAgainOnlyAfterAWrite(t *testing.T) {
	dir := tree{"lib/index.js": "old"}.write(t)
	record := filepath.Join(t.TempDir(), "record")
	comparisons := 0
	compare := func() difference {
		comparisons++
		return difference{Changed: []string{"index.js"}}
	}
	want := func(count int) {
		t.Helper()
		finder := newEditFinder(record, &listings{})
		p := finder.installedModule(dir, "")
		p.compare = compare
		finder.settled = time.Now().Add(time.Hour)
		if d := finder.differenceOf(p); len(d.Changed) != 1 || comparisons != count {
			t.Fatalf("got %v after %d comparisons, want %d", d, comparisons, count)
		}
		if err := finder.save(); err != nil {
			t.Fatal(err)
		}
	}
	want(1)
	want(1)
	if err := os.WriteFile(filepath.Join(dir, "lib/index.js"), []byte("edited"), 0o600); err != nil {
		t.Fatal(err)
	}
	want(2)
}
