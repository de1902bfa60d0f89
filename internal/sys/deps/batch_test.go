package deps

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestWrittenApart(t *testing.T) {
	const many = "0 1 2 3 4 5 6 7 8 9"
	// A bar is a pause.
	for history, want := range map[string]string{
		"":                              "",
		"a b":                           "",
		"a b | notes":                   "notes",
		"notes | " + many:               "notes",
		many + " | edit | " + many:      "edit",
		"a receipt | x y | b receipt":   "x y",
		many + " | x | a receipt | y z": "x y z",
	} {
		var writes []write
		var now time.Time
		for file := range strings.FieldsSeq(history) {
			now = now.Add(time.Millisecond)
			if file == "|" {
				now = now.Add(batchPause)
				continue
			}
			writes = append(writes, write{file: file, at: now})
		}
		if got := strings.Join(writtenApart(writes, []string{"receipt"}), " "); got != want {
			t.Errorf("after %q: got %q, want %q", history, got, want)
		}
	}
}

func TestStraysAreOnlyWhatSomeoneMayHaveWritten(t *testing.T) {
	dir := t.TempDir()
	write := func(files map[string]string) {
		for name, content := range files {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	write(map[string]string{"shared.js": "code", "receipt": "done"})
	time.Sleep(batchPause + batchPause/5)
	write(map[string]string{"notes": "mine", "query-cache.bin": "RSIC...", "session.lock": ""})
	// pnpm and uv install a file in another project by linking it.
	if err := os.Link(filepath.Join(dir, "shared.js"), filepath.Join(t.TempDir(), "shared.js")); err != nil {
		t.Fatal(err)
	}
	if got := (tool{receipts: []string{"receipt"}}).strays(dir); !slices.Equal(got, []string{"notes"}) {
		t.Fatalf("got %q", got)
	}
}
