package caller

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

// loggingTmux has logged one send-keys, and logs each note that it is given.
const loggingTmux = `#!/bin/sh
echo "00:00: client-2 command: display-message -p $6" >>"$0.log"
cat "$0.log"
echo "00:00: client-1 command: send-keys approve m1 Enter"
`

// A shared agent's prompt is looked for at each of its processes, as at a launcher and then its program.
func TestASentTextStaysRefusedThroughoutAnInquiry(t *testing.T) {
	bin := t.TempDir()
	if err := os.WriteFile(filepath.Join(bin, "tmux"), []byte(loggingTmux), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	q := inquiry{words: &words{text: "approve m1"}}
	for i := range 2 {
		if err := q.requireNotSent(t.Context(), "unused"); !errors.Is(err, errSent) {
			t.Errorf("process %d: got %v", i, err)
		}
	}
}
