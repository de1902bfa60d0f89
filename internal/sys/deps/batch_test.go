package deps

import (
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
