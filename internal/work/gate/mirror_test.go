package gate

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/parley/parley/internal/sys/files"
)

func TestOnlyWhatHasChangedIsCopiedAgain(t *testing.T) {
	dir := t.TempDir()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	update := func() {
		m := newMirror(filepath.Join(dir, "record"), nil)
		m.settled = time.Now().Add(time.Hour)
		must(m.update(t.Context(), []provision{{from: filepath.Join(dir, "from"), to: filepath.Join(dir, "to")}}))
	}
	for _, name := range []string{"same", "upgraded", "damaged", "removed"} {
		must(writeFile(filepath.Join(dir, "from", name), "old"))
	}
	update()
	held, err := os.Open(filepath.Join(dir, "to/same")) // While it is open, its inode cannot be reused.
	must(err)
	defer held.Close()
	must(writeFile(filepath.Join(dir, "from/upgraded"), "newer"))
	must(writeFile(filepath.Join(dir, "to/damaged"), "by a run"))
	must(os.Remove(filepath.Join(dir, "from/removed")))
	update()

	for name, want := range map[string]string{"same": "old", "upgraded": "newer", "damaged": "old", "removed": ""} {
		if got := files.ReadLine(filepath.Join(dir, "to", name)); got != want {
			t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}
	before, err := held.Stat()
	must(err)
	after, err := os.Stat(held.Name())
	must(err)
	if !os.SameFile(before, after) {
		t.Error("an unchanged file was copied again")
	}
}
